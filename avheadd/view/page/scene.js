// The room from above: forward is up, and the head's left is on the left.

import { byId, colourOf, degrees, nameOf, pointIn, radians, svg } from "./dom.js";

const RIM = 205;
const BELIEF_HEIGHT = 46;
const FURTHEST_M = 4;
const UNSEEN_RADIUS = 180;
const LABELLED_FOR_S = 6;
const KEY_STEP_DEG = 5;

const at = (azimuthDeg, radius) => [-radius * Math.sin(radians(azimuthDeg)), -radius * Math.cos(radians(azimuthDeg))];
const radiusOf = (metres) => RIM * Math.sqrt(Math.min(metres / FURTHEST_M, 0.95));

function sector(fromDeg, toDeg, kind) {
  const large = toDeg - fromDeg > 180 ? 1 : 0;
  return svg("path", { class: kind, d: `M0,0L${at(fromDeg, RIM)}A${RIM},${RIM} 0 ${large} 0 ${at(toDeg, RIM)}Z` });
}

function ray(azimuthDeg, kind) {
  const [x2, y2] = at(azimuthDeg, RIM);
  return svg("line", { class: kind, x2, y2 });
}

function caption(text, [x, y], kind = "soft") {
  return svg("text", { class: kind, x, y: y + 4 }, text);
}

function floor() {
  const bearings = [[0, "front"], [90, "left"], [-90, "right"], [180, "behind"]];
  return [
    svg("circle", { class: "floor", r: RIM }),
    ...[1, 2, 3].map((metres) => svg("circle", { class: "grid", r: radiusOf(metres) })),
    ...Array.from({ length: 12 }, (_, hour) => ray(30 * hour, "grid")),
    ...[1, 2, 3].map((metres) => caption(`${metres} m`, at(180, radiusOf(metres)))),
    ...bearings.map(([azimuthDeg, name]) => caption(name, at(azimuthDeg, RIM + 28))),
  ];
}

function beliefRing(probability) {
  const peak = Math.max(...probability);
  if (peak < 2 / probability.length) return null;
  const outline = probability.map((p, i) => at(-180 + (360 * i) / probability.length, RIM + BELIEF_HEIGHT * Math.sqrt(p / peak)));
  const hole = `M${RIM},0A${RIM},${RIM} 0 1 0 ${-RIM},0A${RIM},${RIM} 0 1 0 ${RIM},0`;
  return svg("path", { class: "belief", "fill-rule": "evenodd", d: `M${outline.join("L")}Z${hole}` });
}

function marker(object) {
  const [x, y] = at(object.azimuth_deg, object.distance ? radiusOf(object.distance) : UNSEEN_RADIUS);
  const present = object.sounding || object.visible;
  const colour = colourOf(object.visual);
  const phase = (performance.now() / 900) % 1;
  return svg(
    "g", { class: "object", transform: `translate(${x},${y})`, opacity: present ? 1 : 0.45 },
    object.sounding && svg("circle", { class: "ripple", r: 11 + 12 * phase, opacity: 1 - 0.8 * phase }),
    svg("circle", { r: present ? 7 : 4, stroke: colour, "stroke-width": 2, fill: object.distance ? colour : "none" }),
    (present || object.age_s < LABELLED_FOR_S) && caption(nameOf(object), [0, present ? -24 : -14], ""),
  );
}

function trueSource({ azimuth_deg, position }) {
  const [cx, cy] = at(azimuth_deg, radiusOf(Math.hypot(...position)));
  return svg("circle", { class: "truth", cx, cy, r: 13 });
}

function skull(panDeg) {
  return svg(
    "g", { transform: `rotate(${-panDeg})` },
    ...[-21, 16].map((x) => svg("rect", { class: "ear", x, y: -5, width: 5, height: 12, rx: 2 })),
    svg("rect", { class: "skull", x: -16, y: -14, width: 32, height: 28, rx: 11 }),
    ...[-7, 7].map((cx) => svg("circle", { class: "eye", cx, cy: -8, r: 3.5 })),
  );
}

export function drawScene({ head, pose, gaze, belief, objects, truth }) {
  const panDeg = pose?.pan_deg ?? 0;
  const limits = head?.pan_limits_deg;
  const live = [
    limits && sector(limits[1], limits[0] + 360, "unreachable"),
    head?.fov_deg && sector(panDeg - head.fov_deg / 2, panDeg + head.fov_deg / 2, "sight"),
    belief && beliefRing(belief.probability),
    gaze && ray(gaze.pan_deg, "gaze"),
    ...(truth?.sources ?? []).filter((source) => source.sounding || source.lit).map(trueSource),
    ...(objects?.objects ?? []).map(marker).reverse(),
    skull(panDeg),
  ];
  byId("scene-live").replaceChildren(...live.filter(Boolean));
  byId("truth-key").hidden = !truth;
}

export function setUpScene(state, look) {
  const scene = byId("scene");
  byId("scene-fixed").append(...floor());
  // Not "click": the shape under the pointer is replaced between press and release.
  scene.addEventListener("pointerup", (event) => {
    const { x, y } = pointIn(scene, event);
    look(degrees(Math.atan2(-x, -y)), state.pose?.tilt_deg ?? 0);
  });
  scene.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    if (!step || !state.pose) return;
    event.preventDefault();
    look(state.pose.pan_deg + KEY_STEP_DEG * step[0], state.pose.tilt_deg + KEY_STEP_DEG * step[1]);
  });
}
