// The panels of words: decisions, what has been learnt, and the workers.

import { byId, colourOf, html, nameOf, side, svg } from "./dom.js";

const DECISIONS_SHOWN = 5;
const decisions = new Map(); // by object, the latest last

export function drawDecisions({ objects }) {
  for (const object of objects.objects.filter((one) => one.sounding || one.turn)) {
    const key = `${objects.run} ${object.id}`;
    const turned = decisions.get(key)?.turn && !object.turn;
    decisions.set(key, turned ? { ...object, turn: true, reason: decisions.get(key).reason } : object);
  }
  while (decisions.size > DECISIONS_SHOWN) decisions.delete(decisions.keys().next().value);
  const rows = [...decisions.values()].reverse().map((object) =>
    html(
      "li", {},
      html("span", { class: object.turn ? "pill turns" : "pill" }, object.turn ? "turns" : "stays"),
      html("span", {}, nameOf(object), html("span", { class: "soft" }, `, ${side(object.azimuth_deg)}`)),
      html("small", {}, object.reason),
    ),
  );
  byId("decisions").replaceChildren(...rows);
}

function pairRow({ audio, visual, looks, share }) {
  const bar = html("div", { class: "bar" });
  Object.assign(bar.style, { width: `${100 * share}%`, background: colourOf(visual) });
  const counted = html("small", { title: `from ${looks.toFixed(1)} looks` }, `${Math.round(100 * share)}%`);
  return html("li", {}, counted, `${audio} → ${visual}`, bar);
}

export function drawMemory({ memory }) {
  const { rows, cols, nodes, pairs, policy, frozen } = memory;
  const cell = (row, col, look, title) =>
    svg("rect", { x: col + 0.06, y: row + 0.06, width: 0.88, height: 0.88, rx: 0.2, ...look }, svg("title", {}, title));
  const heaviest = Math.max(...nodes.map((node) => node.weight));
  byId("map").setAttribute("viewBox", `0 0 ${cols} ${rows}`);
  byId("map").replaceChildren(
    ...Array.from({ length: rows * cols }, (_, i) => cell(Math.floor(i / cols), i % cols, { fill: "#1d2735" }, "free")),
    ...nodes.map(({ row, col, audio, visual, weight }) =>
      cell(row, col, { fill: colourOf(visual), opacity: 0.4 + (0.6 * weight) / heaviest }, `${audio} → ${visual}`),
    ),
  );
  byId("pairs").replaceChildren(...pairs.map(pairRow));
  byId("policy").textContent = `M-SOM, ${policy}${frozen ? ", frozen" : ""}`;
}

const delay = (microseconds) => (microseconds / 1000).toFixed(microseconds < 10000 ? 2 : 0);

export function drawWorkers({ status }) {
  const cards = Object.entries(status.workers).map(([name, worker]) =>
    html(
      "li", {},
      html("b", {}, name),
      html("span", { class: worker.state !== "running" ? "bad" : worker.fault ? "warn" : "good" }, worker.state),
      worker.restarts > 0 && html("div", { class: "warn" }, `restarts: ${worker.restarts}`),
      ...Object.entries(worker.latency).map(([output, { p50_us, p99_us }]) =>
        html("div", { class: "soft" }, `${output} ${delay(p50_us)} / ${delay(p99_us)} ms`),
      ),
      worker.fault && html("div", { class: "warn" }, worker.fault),
    ),
  );
  byId("workers").replaceChildren(...cards);
}
