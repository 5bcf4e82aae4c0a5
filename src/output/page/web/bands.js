// The heap's largest bands, stacked, on the timeline's axis.
import { Chart } from "./chart.js";
import { peakIn } from "./curves.js";
import { colour, element } from "./dom.js";
import { formatBytes, formatTime } from "./format.js";
import { legend } from "./timeline.js";

/** @typedef {{name: string, tint: string, series: import("./types.js").Series}} Band */

const STACK_HEIGHT = 240;

/** @param {import("./types.js").Report} heap @returns {Band[]} */
function bandsOf(heap) {
  const [total] = heap.series;
  const { columns, rows } = heap.tables[0];
  const nameColumn = columns.findIndex((column) => column.key === "name");
  const bands = rows.slice(0, 10).map((row, i) => {
    const values = row.flatMap((c) => (c instanceof Object && "shape" in c ? c.shape : []));
    return { name: String(row[nameColumn]), tint: `band${i}`, series: { ...total, values } };
  });
  if (rows.length === bands.length) return bands;
  const values = total.values.map((all, step) =>
    Math.max(0, bands.reduce((rest, band) => rest - (band.series.values[step] ?? 0), all ?? 0)),
  );
  return [...bands, { name: "(other bands)", tint: "muted", series: { ...total, values } }];
}

/**
 * @param {import("./types.js").Report} heap
 * @param {import("./types.js").Series | undefined} live It shows the growth before the first census.
 * @param {import("./clock.js").Clock} clock
 */
export function bandChart(heap, live, clock) {
  if (heap.series.length === 0) return null;
  const bands = bandsOf(heap);
  /** @param {number} time */
  const sizesAt = (time) => bands.map(({ series }) => peakIn(series, time, 0) ?? 0);
  let top = 1;
  /** @param {number} time */
  const liveAt = (time) => (live ? (peakIn(live, time, 0) ?? 0) : 0);
  /** @type {import("./chart.js").Row} */
  const row = {
    label: "Live heap",
    height: STACK_HEIGHT,
    draw({ context, width, view, perPixel }) {
      const stacks = Array.from({ length: width }, (_, x) => sizesAt(view.start + x * perPixel));
      const lives = stacks.map((_, x) => liveAt(view.start + x * perPixel));
      top = Math.max(1, ...lives, ...stacks.map((sizes) => sizes.reduce((sum, size) => sum + size, 0)));
      context.fillStyle = colour("heap");
      lives.forEach((size, x) => context.fillRect(x, STACK_HEIGHT, 1, (-size / top) * STACK_HEIGHT));
      const tints = bands.map((band) => colour(band.tint));
      stacks.forEach((sizes, x) => {
        let y = STACK_HEIGHT;
        sizes.forEach((size, i) => {
          const height = (size / top) * STACK_HEIGHT;
          y -= height;
          context.fillStyle = tints[i];
          context.fillRect(x, y, 1, height);
        });
      });
      return `peak ${formatBytes(top)}`;
    },
    hit(time, y) {
      let above = (1 - y / STACK_HEIGHT) * top;
      const sizes = sizesAt(time);
      const index = sizes.findIndex((size) => (above -= size) < 0);
      if (index >= 0) return { lines: [bands[index].name, formatBytes(sizes[index])] };
      return { lines: liveAt(time) > 0 ? ["Live data", formatBytes(liveAt(time))] : [] };
    },
  };
  /** @type {[string, string][]} */
  const keys = bands.map(({ tint, name }) => [tint, name]);
  if (live) keys.push(["heap", "live data at the last major collection"]);
  const { start_ns, end_ns, values } = heap.series[0];
  const step = formatTime((end_ns - start_ns) / values.length);
  return element(
    "div",
    { id: "bands" },
    new Chart(clock, [row], "The largest heap bands over time, stacked").canvas,
    legend(keys),
    element("p", { class: "note" }, `Resolution: each band's peak in steps of ${step}, with straight lines between censuses.`),
  );
}
