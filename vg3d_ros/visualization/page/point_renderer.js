const POINT_SIZE_FACTOR = 2.6; // times the cloud's radius over the square root of its point count
const MIN_POINT_SIZE_PIXELS = 1.5;
const MAX_POINT_SIZE_PIXELS = 10;

const VERTEX_SHADER = `
  attribute vec3 xyz, rgb;
  attribute float isHighlighted;
  uniform mat3 rotation;
  uniform vec3 target, scale, tint;
  uniform float pointSize, maxHeight;
  varying vec3 color;
  void main() {
    // A negative w clips the point.
    gl_Position = vec4((xyz - target) * rotation * scale, xyz.z > maxHeight && isHighlighted == 0. ? -1. : 1.);
    gl_PointSize = pointSize;
    // The tint is modulated by the point's luminance, which preserves the object's shading.
    float luminance = dot(rgb, vec3(.3, .59, .11));
    color = mix(rgb, tint * (.35 + 1.2 * luminance), .6 * isHighlighted);
  }`;
const FRAGMENT_SHADER = `
  varying mediump vec3 color;
  void main() {
    gl_FragColor = vec4(color, 1.);
  }`;

export class PointRenderer {
  #gl;
  #program;
  #cloud;
  #buffers = {};

  constructor(canvas, cloud) {
    const gl = canvas.getContext("webgl2", { antialias: false });
    if (!gl) throw new Error("this page needs WebGL 2");
    this.#gl = gl;
    this.#cloud = cloud;
    this.#program = gl.createProgram();
    this.#attachShader(gl.VERTEX_SHADER, VERTEX_SHADER);
    this.#attachShader(gl.FRAGMENT_SHADER, FRAGMENT_SHADER);
    gl.linkProgram(this.#program);
    gl.useProgram(this.#program);
    gl.enable(gl.DEPTH_TEST);
    this.#uploadAttribute("xyz", cloud.xyz, gl.FLOAT);
    this.#uploadAttribute("rgb", cloud.rgb, gl.UNSIGNED_BYTE);
    this.setHighlight([], [0, 0, 0]);
  }

  // `color` is RGB from 0 to 255.
  setHighlight(indices, color) {
    const isHighlighted = new Uint8Array(this.#cloud.pointCount);
    for (const index of indices) isHighlighted[index] = 255;
    this.#uploadAttribute("isHighlighted", isHighlighted, this.#gl.UNSIGNED_BYTE);
    this.#gl.uniform3fv(this.#getUniform("tint"), color.map((value) => value / 255));
  }

  drawPoints(camera, maxHeight) {
    const gl = this.#gl;
    const { pointCount, radius, height } = this.#cloud;
    const { clientWidth, clientHeight } = gl.canvas;
    const depthScale = 0.2 / (radius + height + Math.hypot(...camera.target));
    const idealSize = (POINT_SIZE_FACTOR * camera.zoom * radius) / Math.sqrt(pointCount);
    const pointSize = Math.min(MAX_POINT_SIZE_PIXELS, Math.max(MIN_POINT_SIZE_PIXELS, idealSize));
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix3fv(this.#getUniform("rotation"), false, camera.axes.flat());
    gl.uniform3fv(this.#getUniform("target"), camera.target);
    gl.uniform3f(this.#getUniform("scale"), (2 * camera.zoom) / clientWidth, (-2 * camera.zoom) / clientHeight, depthScale);
    gl.uniform1f(this.#getUniform("pointSize"), pointSize * devicePixelRatio);
    gl.uniform1f(this.#getUniform("maxHeight"), maxHeight);
    gl.drawArrays(gl.POINTS, 0, pointCount);
  }

  #getUniform(name) {
    return this.#gl.getUniformLocation(this.#program, name);
  }

  #attachShader(type, source) {
    const shader = this.#gl.createShader(type);
    this.#gl.shaderSource(shader, source);
    this.#gl.compileShader(shader);
    this.#gl.attachShader(this.#program, shader);
  }

  #uploadAttribute(name, values, type) {
    const gl = this.#gl;
    const location = gl.getAttribLocation(this.#program, name);
    gl.bindBuffer(gl.ARRAY_BUFFER, (this.#buffers[name] ??= gl.createBuffer()));
    gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, values.length / this.#cloud.pointCount, type, type !== gl.FLOAT, 0, 0);
  }
}
