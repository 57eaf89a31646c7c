// Draws the boxes, their labels and the viewpoint on a 2D canvas, in CSS pixels.

const VIEWPOINT_COLOR = "#3cf";
const LABEL_OFFSET_PIXELS = 10;
const ARROW_LENGTH_PIXELS = 70;

// Returns the pixels of the base and the tip of the viewpoint's arrow.
export function getViewpointHandles(camera, { x, y, yaw }) {
  const length = ARROW_LENGTH_PIXELS / camera.zoom;
  return {
    base: camera.projectToPixel([x, y, 0]),
    tip: camera.projectToPixel([x + length * Math.cos(yaw), y + length * Math.sin(yaw), 0]),
  };
}

export function drawViewpoint(context, camera, viewpoint) {
  const { base, tip } = getViewpointHandles(camera, viewpoint);
  strokePath(context, `M${base}L${tip}`, VIEWPOINT_COLOR, 4);
  strokePath(context, `M${base}h0.1`, VIEWPOINT_COLOR, 24);
  strokePath(context, `M${tip}h0.1`, VIEWPOINT_COLOR, 13);
}

export function drawBoxes(context, camera, { edges, labels }, color) {
  for (const edge of edges) {
    const [start, end] = edge.map((point) => camera.projectToPixel(point));
    strokePath(context, `M${start}L${end}`, `rgb(${color})`, 2);
  }
  context.font = "14px system-ui, sans-serif";
  context.textAlign = "center";
  context.lineJoin = "round";
  context.lineWidth = 3;
  context.strokeStyle = "black";
  context.fillStyle = "white";
  for (const { text, corners } of labels) {
    const pixels = corners.map((point) => camera.projectToPixel(point));
    const x = pixels.reduce((sum, [column]) => sum + column, 0) / pixels.length;
    const y = Math.min(...pixels.map(([, row]) => row)) - LABEL_OFFSET_PIXELS;
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }
}

function strokePath(context, svgPath, color, width) {
  context.strokeStyle = color;
  context.lineWidth = width;
  context.lineCap = "round";
  context.stroke(new Path2D(svgPath));
}
