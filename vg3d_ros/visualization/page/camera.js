const INITIAL_YAW_RADIANS = 0.3;
const INITIAL_PITCH_RADIANS = 0.95;
const MIN_PITCH_RADIANS = 0.1;
const CLOUD_VIEW_FRACTION = 0.95; // of the canvas's shorter side, as is ANSWER_VIEW_FRACTION
const ANSWER_VIEW_FRACTION = 0.55;
const MIN_ANSWER_SIZE_METRES = 0.25;
const MIN_ZOOM_FACTOR = 0.2; // relative to the view of the whole cloud
const MAX_PIXELS_PER_METRE = 10_000;
const PIVOT_RADIUS_PIXELS = 25;

const computeDot = (first, second) => first[0] * second[0] + first[1] * second[1] + first[2] * second[2];
const clampValue = (value, min, max) => Math.min(max, Math.max(min, value));

// An orthographic camera. `target` is the point at the centre of the canvas, and `zoom` is in CSS pixels per metre.
export class Camera {
  #cloud;
  #canvas;

  constructor(cloud, canvas) {
    this.#cloud = cloud;
    this.#canvas = canvas;
    this.resetView();
  }

  resetView() {
    this.#setAngles(INITIAL_YAW_RADIANS, INITIAL_PITCH_RADIANS);
    this.target = [0, 0, this.#cloud.height / 4];
    this.zoom = this.#computeOverviewZoom();
  }

  // Fills the view with the points. It looks outwards from the cloud's centre, so that no outer wall hides them.
  framePoints(points) {
    const ranges = [0, 1, 2].map((axis) => points.map((point) => point[axis]));
    const size = Math.hypot(...ranges.map((values) => Math.max(...values) - Math.min(...values)));
    this.target = ranges.map((values) => (Math.max(...values) + Math.min(...values)) / 2);
    this.zoom = (ANSWER_VIEW_FRACTION * this.#getShorterSide()) / Math.max(size, MIN_ANSWER_SIZE_METRES);
    this.#setAngles(Math.atan2(-this.target[0], this.target[1]), INITIAL_PITCH_RADIANS);
  }

  orbitTarget(yawChange, pitchChange) {
    this.#setAngles(this.yaw + yawChange, clampValue(this.pitch + pitchChange, MIN_PITCH_RADIANS, Math.PI / 2));
  }

  // Moves the scene by that many pixels.
  panView(dx, dy) {
    this.#moveTarget([-dx / this.zoom, -dy / this.zoom, 0]);
  }

  // Keeps the point under the pixel where it is.
  zoomAtPixel(factor, [x, y]) {
    const [centerX, centerY] = this.#getCenterPixel();
    this.panView(centerX - x, centerY - y);
    this.zoom = clampValue(this.zoom * factor, MIN_ZOOM_FACTOR * this.#computeOverviewZoom(), MAX_PIXELS_PER_METRE);
    this.panView(x - centerX, y - centerY);
  }

  // Moves the target along the line of sight, which does not change the image, onto the surface nearest to the centre.
  moveTargetToSurface(points) {
    const offsets = points.map((point) => this.#transformToView(point));
    const distances = offsets.map(([right, down]) => this.zoom * Math.hypot(right, down));
    const maxDistance = distances.reduce((first, second) => Math.min(first, second), Infinity) + PIVOT_RADIUS_PIXELS;
    const depths = offsets.filter((_, index) => distances[index] <= maxDistance).map(([, , depth]) => depth);
    if (depths.length) this.#moveTarget([0, 0, Math.min(...depths)]);
  }

  projectToPixel(point) {
    const [right, down] = this.#transformToView(point);
    const [centerX, centerY] = this.#getCenterPixel();
    return [centerX + this.zoom * right, centerY + this.zoom * down];
  }

  unprojectToFloor([x, y]) {
    const [originX, originY] = this.projectToPixel([0, 0, 0]);
    const right = (x - originX) / this.zoom;
    const down = (y - originY) / this.zoom / Math.sin(this.pitch);
    const [cosYaw, sinYaw] = this.axes[0];
    return { x: right * cosYaw + down * sinYaw, y: right * sinYaw - down * cosYaw };
  }

  #setAngles(yaw, pitch) {
    const cosYaw = Math.cos(yaw);
    const sinYaw = Math.sin(yaw);
    const cosPitch = Math.cos(pitch);
    const sinPitch = Math.sin(pitch);
    this.yaw = yaw;
    this.pitch = pitch;
    // Right, down and forward, in the cloud's frame.
    this.axes = [
      [cosYaw, sinYaw, 0],
      [sinYaw * sinPitch, -cosYaw * sinPitch, -cosPitch],
      [-sinYaw * cosPitch, cosYaw * cosPitch, -sinPitch],
    ];
  }

  // Returns the metres right of, below and behind the target.
  #transformToView(point) {
    const offset = point.map((value, axis) => value - this.target[axis]);
    return this.axes.map((axis) => computeDot(axis, offset));
  }

  #moveTarget(viewOffset) {
    this.target = this.target.map((value, index) => value + computeDot(viewOffset, this.axes.map((axis) => axis[index])));
  }

  #computeOverviewZoom() {
    return (CLOUD_VIEW_FRACTION * this.#getShorterSide()) / (2 * this.#cloud.radius);
  }

  #getShorterSide() {
    return Math.max(1, Math.min(this.#canvas.clientWidth, this.#canvas.clientHeight));
  }

  #getCenterPixel() {
    return [this.#canvas.clientWidth / 2, this.#canvas.clientHeight / 2];
  }
}
