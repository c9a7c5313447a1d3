// Both pictures, with the LEDs and faces found in them.

import { byId, colourOf, degrees, pointIn, radians, svg } from "./dom.js";

const EYES = ["left", "right"];

const away = (position) => `${Math.hypot(...position).toFixed(1)} m`;

function findings(eye, { blobs, faces }, unit) {
  const rings = (blobs?.blobs ?? []).flatMap((blob) => {
    const [x, y] = blob[`${eye}_px`];
    return [
      svg("circle", { class: "found", cx: x, cy: y, r: unit, stroke: colourOf(blob.colour) }),
      svg("text", { x, y: y - 1.5 * unit }, `${blob.colour}, ${away(blob.position)}`),
    ];
  });
  const boxes = (faces?.faces ?? []).flatMap((face) => {
    const [x, y, width, height] = face[`${eye}_box`];
    return [
      svg("rect", { class: "found", x, y, width, height, stroke: colourOf("face") }),
      svg("text", { x: x + width / 2, y: y - unit / 2 }, `face, ${away(face.position)}`),
    ];
  });
  return [...rings, ...boxes, svg("text", { class: "soft", x: 2 * unit, y: 1.5 * unit }, eye)];
}

export function drawCameras(state) {
  byId("cameras-note").textContent = state.frames ? "click to look there" : "no pictures";
  for (const eye of EYES) {
    const [image, overlay] = byId(eye).children;
    const { width, height, jpeg } = state.frames?.[eye] ?? { width: 640, height: 480 };
    const unit = width / 30;
    byId(eye).setAttribute("viewBox", `0 0 ${width} ${height}`);
    if (jpeg) image.setAttribute("href", `data:image/jpeg;base64,${jpeg}`);
    else image.removeAttribute("href");
    overlay.setAttribute("font-size", unit);
    overlay.replaceChildren(...findings(eye, state, unit));
  }
}

export function setUpCameras(state, look) {
  for (const eye of EYES) {
    byId(eye).append(svg("image", { width: "100%", height: "100%" }), svg("g"));
    byId(eye).addEventListener("pointerup", (event) => {
      if (!(state.frames && state.pose && state.head)) return;
      const { width, height } = state.frames[eye];
      const { x, y } = pointIn(byId(eye), event);
      const focal = width / 2 / Math.tan(radians(state.head.fov_deg / 2));
      const turn = (pixels) => degrees(Math.atan(pixels / focal));
      look(state.pose.pan_deg + turn(width / 2 - x), state.pose.tilt_deg + turn(height / 2 - y));
    });
  }
}
