// The summary of verdicts, and a section for each report.
import { element, section, sentence } from "./dom.js";
import { tableView } from "./tables.js";

/** @typedef {import("./types.js").Report} Report */

// Each report's title, and the tables that start open, in their order.
const OUTLINES = new Map([
  ["diff", { title: "Changes", open: ["repeatable", "profile", "noisy"] }],
  ["profile", { title: "CPU", open: ["functions", "lines"] }],
  ["alloc", { title: "Allocation", open: ["functions"] }],
  ["wall", { title: "Waiting", open: ["states", "waits"] }],
  ["retainers", { title: "Retained memory", open: ["holders", "contents"] }],
  ["dump", { title: "Thread dump", open: ["groups"] }],
  ["gc", { title: "Garbage collection", open: ["advice", "generations", "nonmoving"] }],
  ["timings", { title: "Compiler", open: ["modules", "passes"] }],
  ["heap", { title: "Heap", open: ["bands"] }],
  ["threads", { title: "Threads", open: ["groups", "spans"] }],
  ["info", { title: "Log", open: ["problems"] }],
]);
// For the tables that a terminal shows without a title.
const TABLE_TITLES = new Map([
  ["functions", "Functions"],
  ["states", "States"],
  ["waits", "Waits"],
  ["groups", "Groups"],
  ["lines", "Hot source lines"],
  ["modules", "Modules"],
  ["generations", "Generations"],
  ["by_type", "Events by type"],
  ["processes", "Processes"],
]);

/** @param {Report} report */
const outlineOf = ({ name }) => OUTLINES.get(name) ?? { title: name, open: [] };

/** @param {Report[]} reports */
export function summarySection(reports) {
  const cards = reports
    .filter((report) => report.name !== "info" || reports.length === 1)
    .map((report) => {
      const title = element("h3", {}, outlineOf(report).title);
      return element("a", { href: `#${report.name}` }, title, sentence(report.verdict));
    });
  const partial = "Partial: something is missing from a log, so this covers only what it holds.";
  return section(
    "summary",
    "Summary",
    reports.every((report) => report.complete) ? null : element("p", { role: "alert" }, partial),
    element("div", { class: "cards" }, ...cards),
  );
}

/** @param {Report} report @param {Node | null} chart */
export function reportSection(report, chart) {
  const { title, open } = outlineOf(report);
  /** @param {import("./types.js").Table} table */
  const rank = ({ key }) => (open.includes(key) ? open.indexOf(key) : open.length);
  const tables = [...report.tables]
    .sort((a, b) => rank(a) - rank(b))
    .map((table) => {
      const name = element("summary", {}, table.title || (TABLE_TITLES.get(table.key) ?? table.key));
      return element("details", open.includes(table.key) ? { open: "" } : {}, name, tableView(table));
    });
  const figures = report.metrics.map(([label, value]) =>
    element("div", {}, element("dt", {}, label), element("dd", {}, value)),
  );
  return section(
    report.name,
    title,
    sentence(report.verdict, { class: "verdict" }),
    figures.length > 0 ? element("dl", {}, ...figures) : null,
    chart,
    ...tables,
    ...report.notes.map((note) => sentence(note, { class: "note" })),
  );
}
