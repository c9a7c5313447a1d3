// Follows the stream of updates while the page is in sight, and redraws what each one touches.

import { drawCameras, setUpCameras } from "./cameras.js";
import { byId } from "./dom.js";
import { drawDecisions, drawMemory, drawWorkers } from "./panels.js";
import { drawScene, setUpScene } from "./scene.js";

const RETRY_MS = 1000;
const NOTICE_MS = 5000;
const SHOWN_FOR_MS = { frames: 2500, blobs: 1000, faces: 1000, truth: 1000, belief: 2000 };
const MODES = { controlled: "a client has control", paused: "paused", calibrating: "calibrating" };

const state = {};
const arrivals = {};
let stream, retry, noticeEnd;

function showLink(text, live) {
  Object.assign(byId("link"), { textContent: text, className: live ? "pill good" : "pill bad" });
  document.body.classList.toggle("stale", !live);
}

function drawHeader({ connected, status, mode, pose, gaze }) {
  const live = connected && status;
  showLink(live ? { head: "live" }[status.source] ?? status.source : "waiting for the daemon", live);
  const modes = Object.keys(MODES).filter((name) => mode?.[name]).map((name) => MODES[name]);
  Object.assign(byId("mode"), { textContent: modes.join(", "), hidden: !modes.length });
  byId("pose").textContent = pose ? `pan ${pose.pan_deg.toFixed(1)}°   tilt ${pose.tilt_deg.toFixed(1)}°` : "";
  byId("reason").textContent = gaze?.reason ?? "";
}

function receive(update) {
  const now = performance.now();
  for (const name of Object.keys(update)) arrivals[name] = now;
  Object.assign(state, update);
  for (const [name, limit] of Object.entries(SHOWN_FOR_MS)) if (now - arrivals[name] > limit) delete state[name];
  drawHeader(state);
  drawScene(state);
  drawCameras(state);
  if (update.objects) drawDecisions(state);
  if (update.memory) drawMemory(state);
  if (update.status) drawWorkers(state);
}

function follow() {
  stream?.close();
  clearTimeout(retry);
  if (document.hidden) return;
  stream = new EventSource("updates");
  stream.onmessage = (event) => receive(JSON.parse(event.data));
  stream.onerror = () => {
    showLink("reconnecting", false);
    stream.close();
    retry = setTimeout(follow, RETRY_MS);
  };
}

async function look(pan_deg, tilt_deg) {
  const answer = fetch("look", { method: "POST", body: JSON.stringify({ pan_deg, tilt_deg }) });
  byId("notice").textContent = await answer.then((response) => response.text(), () => "avheadd view has stopped.");
  clearTimeout(noticeEnd);
  noticeEnd = setTimeout(() => (byId("notice").textContent = ""), NOTICE_MS);
}

setUpScene(state, look);
setUpCameras(state, look);
document.addEventListener("visibilitychange", follow);
follow();
