// The timeline's section: its rows, its controls, and what it leaves out.
import { barRow, markerRow } from "./bars.js";
import { Chart } from "./chart.js";
import { curveRow } from "./curves.js";
import { button, element, section } from "./dom.js";
import { formatCount, formatRange, formatTime } from "./format.js";
import { laneRow } from "./lanes.js";
import { moduleBars } from "./passes.js";

/** @typedef {import("./types.js").Data} Data */
/** @typedef {import("./clock.js").Clock} Clock */

/** @param {[string, string][]} entries A colour of style.css and its meaning. */
export function legend(entries) {
  const items = entries.map(([tint, text]) =>
    element("li", {}, element("i", { style: `background: var(--${tint})` }), text),
  );
  return element("ul", { class: "legend" }, ...items);
}

/** @param {import("./types.js").Flame} flame @returns {import("./types.js").Series} */
function sampleSeries({ start_ns, end_ns, steps, samples, period_ns, measure, unit, count }) {
  // Steps of a few samples each would show only chance.
  const points = Math.min(steps, 2 ** Math.floor(Math.log2(Math.max(1, count / 10))));
  const scale = period_ns === 0 ? 1 : (period_ns * points) / Math.max(1, end_ns - start_ns);
  const values = new Array(points).fill(0);
  for (let i = 0; i < samples.length; i += 3)
    values[Math.floor((samples[i] * points) / steps)] += samples[i + 2] * scale;
  const counted = period_ns === 0 ? "Samples" : "Cores in use";
  const label = unit === "count" ? counted : `Sampled ${measure}`;
  return { key: "samples", label, unit, start_ns, end_ns, values };
}

/** @param {Data} data */
function timelineRows({ timeline, reports, flames: [flame] }) {
  /** @type {import("./chart.js").Row[]} */
  const rows = timeline.markers.length > 0 ? [markerRow(timeline)] : [];
  const bars = ["Spans", "Compiler passes"]
    .map((label, kind) => barRow(label, timeline.bars.filter((bar) => bar[4] === kind)))
    .filter((row) => row.shown > 0);
  const modules = barRow("Modules", moduleBars(timeline.bars));
  if (modules.shown > 0) rows.push(modules);
  rows.push(...bars, ...timeline.lanes.map((lane) => laneRow(timeline, lane)));
  /** @type {[string, string][]} */
  const keys = [];
  if (timeline.lanes.length > 0) keys.push(["running", "running"], ["gc", "GC"], ["idle", "idle"]);

  const gc = reports.find((report) => report.name === "gc")?.series ?? [];
  /** @param {string} key @param {string} tint */
  const curve = (key, tint) => gc.filter((s) => s.key === key).map((series) => ({ series, tint }));
  const heap = [...curve("heap_bytes", "heap"), ...curve("live_bytes", "live")];
  if (flame && flame.end_ns > flame.start_ns) {
    const series = sampleSeries(flame);
    rows.push(curveRow(series.label, 32, [{ series, tint: "cpu" }]));
  }
  if (heap.length > 0) rows.push(curveRow("Heap", 56, heap));
  if (gc.length > 0) rows.push(curveRow("GC pauses", 36, curve("pause_ns", "gc")));
  for (const { series, tint } of heap) keys.push([tint, series.label.toLowerCase()]);
  return { rows, keys, barsShown: bars.reduce((sum, row) => sum + row.shown, 0) };
}

/** @param {Data} data @param {number} barsShown */
function resolutionNote({ timeline, reports }, barsShown) {
  const length = timeline.end_ns - timeline.start_ns;
  const parts = [];
  if (timeline.lanes.length > 0) {
    const step = formatTime(length / timeline.steps);
    parts.push(`capabilities are ${timeline.exact ? "exact" : `in steps of ${step}`}`);
  }
  const pauses = reports.find((report) => report.name === "gc")?.series[0];
  if (pauses) {
    const step = (pauses.end_ns - pauses.start_ns) / pauses.values.length;
    parts.push(`heap and pauses show the peak of each ${formatTime(step)}`);
  }
  /** @type {[number, number, string][]} */
  const counts = [
    [timeline.lanes.length, timeline.lane_count, "capabilities are shown, the busiest"],
    [barsShown, timeline.bar_count, "spans and passes are shown, the longest that fit"],
    [timeline.markers.length, timeline.marker_count, "markers are shown"],
  ];
  for (const [shown, all, what] of counts)
    if (shown < all) parts.push(`${formatCount(shown)} of ${formatCount(all)} ${what}`);
  return `Resolution: ${parts.join("; ") || "exact"}.`;
}

/** @param {Clock} clock */
function timeControls(clock) {
  const status = element("output", { id: "time-status" });
  const zoomTo = button("Zoom to selection", () => clock.show(clock.selection ?? clock.view));
  const update = () => {
    const chosen = clock.selection;
    zoomTo.disabled = chosen === null;
    status.textContent = `Showing ${formatRange(clock.view)}`;
    if (chosen) status.append(`; selected ${formatRange(chosen)}`);
  };
  update();
  clock.addEventListener("view", update);
  clock.addEventListener("select", update);
  const reset = () => {
    clock.show(clock.whole);
    clock.select(null);
  };
  return element(
    "div",
    { class: "controls" },
    button("Zoom in", () => clock.zoom(0.5)),
    button("Zoom out", () => clock.zoom(2)),
    zoomTo,
    button("Reset", reset),
    status,
  );
}

/** @param {Data} data @param {Clock} clock */
export function timelineSection(data, clock) {
  const { rows, keys, barsShown } = timelineRows(data);
  if (rows.length === 0) return null;
  const purpose = data.flames.length > 0 ? " and see what ran in it below" : "";
  const help =
    `Drag, or click a bar, to select a range${purpose}. Ctrl+wheel zooms and Shift+drag pans. ` +
    "Keys: + − 0 ← →, Enter selects what is in view, Shift+← → moves the selection, Esc clears it.";
  return section(
    "timeline",
    "Timeline",
    timeControls(clock),
    new Chart(clock, rows, `Timeline. ${help}`).canvas,
    legend(keys),
    element("p", { class: "note" }, help, " ", resolutionNote(data, barsShown)),
  );
}
