// Connects the toolbar, the object list and the scene to the server.

import { Camera } from "./camera.js";
import { PointCloud } from "./point_cloud.js";
import { drawBoxes, drawViewpoint } from "./overlay.js";
import { PointRenderer } from "./point_renderer.js";
import { attachPointerControls } from "./pointer_controls.js";

const STATUS_COLORS = { found: [255, 30, 150], ambiguous: [255, 150, 0], uncertain: [77, 179, 255] };
const NO_ANSWER = { edges: [], labels: [], indices: [], object_ids: [] };
const PROMPT = "Describe an object, or choose one from the list.";
const MIN_CEILING_HEIGHT_METRES = 2.2;
const PIVOT_SAMPLE_COUNT = 20_000;

const pointCanvas = document.getElementById("points");
const overlayCanvas = document.getElementById("overlay");
const sentenceInput = document.getElementById("sentence");
const modeSelect = document.getElementById("mode");
const viewpointCheckbox = document.getElementById("use-viewpoint");
const maxHeightSlider = document.getElementById("max-height");
const showAnswerButton = document.getElementById("show-answer");
const statusOutput = document.getElementById("status");
const objectList = document.getElementById("objects");

const viewpoint = { x: 0, y: 0, yaw: Math.PI / 2 };
let camera;
let pointRenderer;
let answer = NO_ANSWER;
let query = null; // the last one submitted; a change of mode or viewpoint repeats it, with the same context
let context = null; // the server's key for this page's last answer, which "it" and "the other one" refer to
let abortController = new AbortController();
let isFrameRequested = false;

async function fetchRoute(route, options) {
  const response = await fetch(route, options).catch((error) => {
    throw new Error("vg3d view is not responding", { cause: error });
  });
  if (response.ok) return response;
  throw new Error(response.status === 400 ? await response.text() : `HTTP status ${response.status}`);
}

function showStatus(text, { isBusy = false, isError = false } = {}) {
  statusOutput.textContent = text;
  statusOutput.ariaBusy = isBusy;
  statusOutput.classList.toggle("error", isError);
}

function getViewpoint() {
  return viewpointCheckbox.checked ? viewpoint : null;
}

function renderFrame() {
  isFrameRequested = false;
  // Setting a canvas's size also clears it.
  for (const canvas of [pointCanvas, overlayCanvas]) {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
  }
  pointRenderer.drawPoints(camera, maxHeightSlider.valueAsNumber);
  const overlay = overlayCanvas.getContext("2d");
  overlay.scale(devicePixelRatio, devicePixelRatio);
  drawBoxes(overlay, camera, answer, STATUS_COLORS[answer.status]);
  if (getViewpoint()) drawViewpoint(overlay, camera, viewpoint);
}

function requestFrame() {
  if (!isFrameRequested) requestAnimationFrame(renderFrame);
  isFrameRequested = true;
}

function showAnswer(newAnswer) {
  answer = newAnswer;
  pointRenderer.setHighlight(answer.indices, STATUS_COLORS[answer.status] ?? [0, 0, 0]);
  showAnswerButton.disabled = !answer.edges.length;
  for (const button of objectList.children) button.ariaCurrent = answer.object_ids.includes(Number(button.value));
  objectList.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  renderFrame();
}

// A null `newQuery` clears the answer and the context.
async function submitQuery(newQuery) {
  query = newQuery;
  abortController.abort();
  abortController = new AbortController();
  const { signal } = abortController;
  showAnswer(NO_ANSWER);
  if (!query) {
    context = null;
    showStatus(PROMPT);
    return;
  }
  showStatus("Searching…", { isBusy: true });
  const body = JSON.stringify({
    ...query,
    mode: modeSelect.value,
    viewpoint: getViewpoint() && [viewpoint.x, viewpoint.y, viewpoint.yaw],
  });
  try {
    const result = await (await fetchRoute("ground", { method: "POST", body, signal })).json();
    context = result.context;
    showAnswer(result);
    showStatus([`${result.status.replace("_", " ")}: ${result.reason}`, result.failed_constraints.join("; ")].join("\n"));
  } catch (error) {
    if (!signal.aborted) showStatus(`failed: ${error.message}`, { isError: true });
  }
}

function repeatQuery() {
  if (query) submitQuery(query);
  else requestFrame();
}

function createObjectButton({ id, text }) {
  const button = document.createElement("button");
  button.value = id;
  button.textContent = text;
  button.addEventListener("click", () => {
    sentenceInput.value = "";
    submitQuery({ object_id: id });
  });
  return button;
}

function attachToolbarListeners() {
  document.getElementById("query").addEventListener("submit", (event) => {
    event.preventDefault();
    const sentence = sentenceInput.value.trim();
    submitQuery(sentence ? { sentence, context } : null);
    sentenceInput.select(); // typing a follow-up replaces the sentence
  });
  showAnswerButton.addEventListener("click", () => {
    camera.framePoints(answer.edges.flat());
    requestFrame();
  });
  document.getElementById("reset-view").addEventListener("click", () => {
    camera.resetView();
    requestFrame();
  });
  maxHeightSlider.addEventListener("input", requestFrame);
  modeSelect.addEventListener("change", repeatQuery);
  viewpointCheckbox.addEventListener("change", repeatQuery);
}

async function loadPage() {
  const cloud = new PointCloud(await (await fetchRoute("cloud")).arrayBuffer());
  const objects = await (await fetchRoute("objects")).json();
  objectList.append(...objects.map(createObjectButton));
  pointRenderer = new PointRenderer(pointCanvas, cloud);
  camera = new Camera(cloud, overlayCanvas);
  maxHeightSlider.max = cloud.height + 0.5;
  maxHeightSlider.value = cloud.height > MIN_CEILING_HEIGHT_METRES ? cloud.height - 0.3 : maxHeightSlider.max;

  const pivotSample = cloud.samplePoints(PIVOT_SAMPLE_COUNT);
  attachPointerControls(overlayCanvas, camera, {
    getViewpoint,
    getVisiblePoints: () => pivotSample.filter(([, , z]) => z <= maxHeightSlider.valueAsNumber),
    onChange: requestFrame,
    onViewpointMoved: repeatQuery,
  });
  attachToolbarListeners();
  new ResizeObserver(requestFrame).observe(overlayCanvas);
  renderFrame();
  document.getElementById("toolbar").disabled = false;
  sentenceInput.focus();
  showStatus(PROMPT);
}

try {
  await loadPage();
} catch (error) {
  showStatus(`The cloud could not be loaded: ${error.message}. Reload the page to try again.`, { isError: true });
}
