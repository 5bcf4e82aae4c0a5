// The flame graph's section: what it measures, whose code it shows, and how to read it.
import { button, element, section } from "./dom.js";
import { FlameGraph, formatSize } from "./flame_graph.js";
import { formatTime } from "./format.js";
import { legend } from "./timeline.js";

const MEASURES = new Map([
  ["cpu", "CPU"],
  ["alloc", "Allocation"],
  ["wall", "Waiting"],
  ["retained", "Retained memory"],
]);

/** @param {FlameGraph} graph */
function flameNote({ flame, inverted, isCompared }) {
  const [upper, lower] = flame.measure === "retained" ? ["Holders", "what they keep alive"] : ["Callers", "their callees"];
  const parts = [`${upper} are ${inverted ? "below" : "above"} ${lower}. Click a frame to zoom. Keys: arrows, Enter and Esc.`];
  if (flame.end_ns > flame.start_ns)
    parts.push(`Resolution: a selection is widened to steps of ${formatTime((flame.end_ns - flame.start_ns) / flame.steps)}.`);
  if (flame.least_weight > 1)
    parts.push(`Calls with under ${formatSize(flame, flame.least_weight)} are folded, down to the function that ran.`);
  if (!isCompared) parts.push("Colours tell modules apart.");
  else if (inverted) parts.push("Colours show the change in the function at the top.");
  else parts.push(`Colours show the change in each ${Object.keys(flame.path_shifts).length > 0 ? "call path" : "function"}.`);
  return parts.join(" ");
}

/** @param {import("./types.js").Data} data @param {import("./clock.js").Clock} clock */
export function flameSection(data, clock) {
  const { flames } = data;
  if (flames.length === 0) return null;
  const graph = new FlameGraph(data, clock);
  const search = element("input", { type: "search", placeholder: "Search functions", "aria-label": "Search functions" });
  search.addEventListener("input", () => graph.search(search.value));
  const changes = legend([
    ["much-more", "much more than the baseline"],
    ["some-more", "more"],
    ["idle", "within noise"],
    ["some-less", "less"],
    ["much-less", "much less"],
  ]);
  const note = element("p", { class: "note" });

  /** @param {string} measure @param {boolean} own @param {boolean} inverted */
  const choose = (measure, own, inverted) => {
    const alike = flames.filter((flame) => flame.measure === measure);
    graph.show(alike.find((flame) => flame.own === own) ?? alike[0], inverted);
    for (const [name, made] of measures) made.setAttribute("aria-pressed", String(name === measure));
    mine.setAttribute("aria-pressed", String(graph.flame.own));
    mine.disabled = alike.length === 1;
    invert.setAttribute("aria-pressed", String(inverted));
    changes.hidden = !graph.isCompared;
    note.textContent = flameNote(graph);
  };
  const measures = new Map(
    flames.map(({ measure }) => [
      measure,
      button(MEASURES.get(measure) ?? measure, () => choose(measure, graph.flame.own, graph.inverted)),
    ]),
  );
  const mine = button("My code", () => choose(graph.flame.measure, !graph.flame.own, graph.inverted));
  const invert = button("Invert", () => choose(graph.flame.measure, graph.flame.own, !graph.inverted));
  const unzoom = button("Unzoom", () => graph.zoomTo(graph.root));
  choose(flames[0].measure, false, false);
  const switches = element("span", { class: "switches" }, ...(measures.size > 1 ? measures.values() : []));
  return section(
    "flame",
    "Flame graph",
    element("div", { class: "controls" }, switches, mine, invert, unzoom, search, graph.status),
    element("div", { id: "flame-view" }, graph.detail, graph.box),
    changes,
    note,
  );
}
