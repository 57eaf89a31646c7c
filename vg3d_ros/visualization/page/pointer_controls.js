// Turns mouse and touch input into camera and viewpoint motion.

import { getViewpointHandles } from "./overlay.js";

const HANDLE_RADIUS_PIXELS = 20;
const DRAG_PIXELS_PER_RADIAN = 150;
const SCROLL_PIXELS_PER_LOG_ZOOM = 600;
const PINCH_PIXELS_PER_LOG_ZOOM = 100; // a touchpad reports a pinch as a wheel event with ctrlKey

const computeDistance = (first, second) => Math.hypot(first[0] - second[0], first[1] - second[1]);
const computeMidpoint = (first, second) => [(first[0] + second[0]) / 2, (first[1] + second[1]) / 2];

// `getViewpoint` returns the mutable viewpoint, or null while it is off. `getVisiblePoints` returns a sample of the cloud.
export function attachPointerControls(canvas, camera, { getViewpoint, getVisiblePoints, onChange, onViewpointMoved }) {
  const pointerPixels = new Map();
  let dragHandler = null;
  let hasViewpointMoved = false;

  function getPixel(event) {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  function moveViewpoint(pixel) {
    Object.assign(getViewpoint(), camera.unprojectToFloor(pixel));
    hasViewpointMoved = true;
  }

  function rotateViewpoint(pixel) {
    const viewpoint = getViewpoint();
    const { x, y } = camera.unprojectToFloor(pixel);
    viewpoint.yaw = Math.atan2(y - viewpoint.y, x - viewpoint.x);
    hasViewpointMoved = true;
  }

  function panCamera([x, y], [previousX, previousY]) {
    camera.panView(x - previousX, y - previousY);
  }

  function orbitCamera([x, y], [previousX, previousY]) {
    camera.orbitTarget((previousX - x) / DRAG_PIXELS_PER_RADIAN, (y - previousY) / DRAG_PIXELS_PER_RADIAN);
  }

  function pinchCamera(pixel, previousPixel, otherPixel) {
    const midpoint = computeMidpoint(pixel, otherPixel);
    const previousSpan = computeDistance(previousPixel, otherPixel);
    panCamera(midpoint, computeMidpoint(previousPixel, otherPixel));
    if (previousSpan) camera.zoomAtPixel(computeDistance(pixel, otherPixel) / previousSpan, midpoint);
  }

  function selectDragHandler(event) {
    // The finger that remains after a pinch keeps panning.
    if (event.button || event.shiftKey || pointerPixels.size > 1) return panCamera;
    if (getViewpoint()) {
      const { base, tip } = getViewpointHandles(camera, getViewpoint());
      if (computeDistance(base, getPixel(event)) < HANDLE_RADIUS_PIXELS) return moveViewpoint;
      if (computeDistance(tip, getPixel(event)) < HANDLE_RADIUS_PIXELS) return rotateViewpoint;
    }
    return orbitCamera;
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointerPixels.set(event.pointerId, getPixel(event));
    dragHandler = selectDragHandler(event);
    if (dragHandler === orbitCamera) camera.moveTargetToSurface(getVisiblePoints());
  });
  canvas.addEventListener("pointermove", (event) => {
    const previousPixel = pointerPixels.get(event.pointerId);
    if (!previousPixel) return;
    const otherPixel = [...pointerPixels.values()].find((pixel) => pixel !== previousPixel);
    const pixel = getPixel(event);
    pointerPixels.set(event.pointerId, pixel);
    if (otherPixel) pinchCamera(pixel, previousPixel, otherPixel);
    else dragHandler(pixel, previousPixel);
    onChange();
  });
  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => {
      pointerPixels.delete(event.pointerId);
      if (hasViewpointMoved) onViewpointMoved();
      hasViewpointMoved = false;
    });
  }
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixelsPerLogZoom = event.ctrlKey ? PINCH_PIXELS_PER_LOG_ZOOM : SCROLL_PIXELS_PER_LOG_ZOOM;
      camera.zoomAtPixel(Math.exp(-event.deltaY / pixelsPerLogZoom), getPixel(event));
      onChange();
    },
    { passive: false },
  );
}
