// Builds elements. Strings become text nodes, so a label can never become markup.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const LED_COLOURS = new Map(Object.entries({
  red: "#ff6b6b", orange: "#ff9f43", yellow: "#f9e05c", green: "#5fd38d",
  cyan: "#55e0e0", blue: "#6b9bff", magenta: "#ee7be8", white: "#f4f7fb",
}));

export function colourOf(label) {
  if (!label) return "#93a3b8";
  const hue = [...label].reduce((sum, character) => (sum * 31 + character.codePointAt(0)) % 360, 0);
  return LED_COLOURS.get(label) ?? `hsl(${hue} 70% 70%)`;
}

export function side(azimuthDeg) {
  const degrees = Math.round(azimuthDeg);
  return degrees ? `${Math.abs(degrees)}° ${degrees > 0 ? "left" : "right"}` : "ahead";
}

// An inferred label gets a question mark.
export function nameOf(object) {
  const labels = ["audio", "visual"].filter((kind) => object[kind]);
  const names = labels.map((kind) => object[kind] + (object.inferred === kind ? "?" : ""));
  return names.join(" · ") || (object.distance ? "a light" : "a sound");
}

// Where a click fell, in an <svg>'s own units.
export const pointIn = (element, event) =>
  new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());

export const radians = (degrees) => (degrees * Math.PI) / 180;
export const degrees = (angle) => (angle * 180) / Math.PI;
