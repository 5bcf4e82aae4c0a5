// A report's tables, which sort by any column.
import { button, element } from "./dom.js";

/** @typedef {import("./types.js").Cell} Cell */
/** @typedef {(name: string) => (() => void) | null} Links What a click on a name does. */

const FIRST_ROWS = 12;

/** @param {(number | null)[]} shape */
function sparkline(shape) {
  const peak = Math.max(1, ...shape.map((value) => value ?? 0));
  const points = shape.map((value, i) => {
    const [x, y] = [(100 * i) / (shape.length - 1), 96 - (96 * (value ?? 0)) / peak];
    return `${x.toFixed(1)}% ${y.toFixed(0)}%`;
  });
  const outline = `clip-path: polygon(0 100%, ${points.join(", ")}, 100% 100%)`;
  return element("span", { class: "spark", style: outline });
}

/** @param {Cell} cell @param {number} largest Of its column, if that has bars; else 0. @param {Links} links */
function tableCell(cell, largest, links) {
  const action = typeof cell === "string" && links(cell);
  if (action) return element("td", { class: "text" }, button(cell, action));
  if (cell === null || typeof cell === "string") return element("td", { class: "text" }, cell);
  if (!Array.isArray(cell)) return element("td", {}, sparkline(cell.shape));
  const made = element("td", { class: largest > 0 ? "number bar" : "number" }, cell[1]);
  if (largest > 0) made.style.setProperty("--share", `${(100 * cell[0]) / largest}%`);
  return made;
}

/**
 * Empty cells come last in either direction. Text has the order by which page.cpp chose the rows.
 * @param {Cell} a
 * @param {Cell} b
 * @param {number} sign
 */
function compareCells(a, b, sign) {
  if (Array.isArray(a) && Array.isArray(b)) return sign * (b[0] - a[0]);
  if (typeof a === "string" && typeof b === "string") return sign * (Number(a > b) - Number(a < b));
  return Number(a === null) - Number(b === null);
}

/** @param {import("./types.js").Table} table @param {Links} links */
export function tableView({ key, columns, rows, prose, count, ranked, sorts }, links = () => null) {
  if (prose) return element("ul", {}, ...rows.map(([text]) => element("li", {}, String(text))));
  /** @param {number} i */
  const numbersOf = (i) => rows.map((row) => row[i]).filter((cell) => Array.isArray(cell));
  const largest = columns.map(({ bar }, i) =>
    bar ? Math.max(0, ...numbersOf(i).map((cell) => cell[0])) : 0,
  );
  const body = element("tbody");
  let order = rows;
  let limit = ranked <= FIRST_ROWS + 3 ? ranked : FIRST_ROWS;
  const fill = () => {
    const lines = order
      .slice(0, limit)
      .map((row) => element("tr", {}, ...row.map((cell, i) => tableCell(cell, largest[i], links))));
    body.replaceChildren(...lines);
  };
  const heads = columns.map(({ label }, i) => {
    const isNumber = numbersOf(i).length > 0;
    const head = element("th", { scope: "col", class: isNumber ? "number" : "text" });
    const sort = () => {
      const [usual, reverse] = isNumber ? ["descending", "ascending"] : ["ascending", "descending"];
      const sign = head.getAttribute("aria-sort") === usual ? -1 : 1;
      for (const other of heads) other.removeAttribute("aria-sort");
      head.setAttribute("aria-sort", sign > 0 ? usual : reverse);
      order = [...rows].sort((a, b) => compareCells(a[i], b[i], sign));
      fill();
    };
    head.append(sorts ? button(label, sort) : label);
    return head;
  });
  const more = button(ranked < count ? `Show the first ${ranked} of ${count} rows` : `Show all ${count} rows`, () => {
    limit = ranked;
    more.remove();
    fill();
  });
  fill();
  const header = element("thead", {}, element("tr", {}, ...heads));
  const table = element("table", { "data-key": key }, header, body);
  return element("div", { class: "table" }, table, limit < ranked ? more : null);
}
