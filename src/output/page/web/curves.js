// The timeline's rows for a value over time, such as the heap's size.
import { colour } from "./dom.js";
import { formatValue } from "./format.js";

/** @typedef {import("./types.js").Series} Series */
/** @typedef {{series: Series, tint: string}} Curve */

/**
 * The highest value in a stretch of time, so that no spike is lost between pixels.
 * @param {Series} series
 * @param {number} start
 * @param {number} length
 */
export function peakIn({ start_ns, end_ns, values }, start, length) {
  const step = Math.max(1, (end_ns - start_ns) / values.length);
  const first = Math.max(0, Math.floor((start - start_ns) / step));
  const last = Math.min(values.length - 1, Math.floor((start + length - start_ns) / step));
  let peak = null;
  for (let i = first; i <= last; ++i) {
    const value = values[i];
    if (value !== null) peak = Math.max(peak ?? 0, value);
  }
  return peak;
}

/**
 * @param {string} label
 * @param {number} height
 * @param {Curve[]} curves Of one unit, the hindmost first.
 * @returns {import("./chart.js").Row}
 */
export function curveRow(label, height, curves) {
  return {
    label,
    height,
    draw({ context, width, view, perPixel }) {
      const peaks = curves.map(({ series }) => peakIn(series, view.start, view.end - view.start));
      const top = Math.max(...peaks.map((peak) => peak ?? 0));
      context.fillStyle = colour("grid");
      context.fillRect(0, height - 1, width, 1);
      for (const { series, tint } of curves) {
        context.fillStyle = colour(tint);
        for (let x = 0; x < width; ++x) {
          const value = peakIn(series, view.start + x * perPixel, perPixel);
          if (!value) continue;
          const size = Math.max(1, (value / top) * height);
          context.fillRect(x, height - size, 1, size);
        }
      }
      return `peak ${formatValue(top, curves[0].series.unit)}`;
    },
    hit(time, _y, perPixel) {
      const lines = curves.flatMap(({ series }) => {
        const value = peakIn(series, time, perPixel);
        return value === null ? [] : [`${series.label}: ${formatValue(value, series.unit)}`];
      });
      return { lines };
    },
  };
}
