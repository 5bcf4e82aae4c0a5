// The summary of verdicts, and a section for each report.
import { element, section, sentence } from "./dom.js";
import { tableView } from "./tables.js";

/** @typedef {import("./types.js").Report} Report */
/** @typedef {import("./types.js").Data} Data */

// Each report's title, and the tables that start open, in their order.
const OUTLINES = new Map([
  ["diff", { title: "Changes", open: ["mine", "repeatable", "noisy"] }],
  ["profile", { title: "CPU", open: ["mine", "functions", "lines"] }],
  ["alloc", { title: "Allocation", open: ["mine", "functions"] }],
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

/** @param {Data} data What is missing from the logs, or was left out on request. */
function notices({ reports, warnings, baseline, baseline_is_partial, window, filters }) {
  const isPartial = reports.some((report) => !report.complete && report.name !== "diff");
  const texts = [
    isPartial && `Partial: something is missing from this log, so the page covers only what it holds. ${warnings[0] ?? ""}`,
    baseline_is_partial && `Partial: something is missing from the baseline, ${baseline}, so the changes prove nothing.`,
    window && `This page is narrowed by ${window}.`,
    filters && `The flame graph and the profiles are filtered by ${filters}.`,
  ];
  return texts.flatMap((text) => (text ? [element("p", { role: "alert" }, text)] : []));
}

/** @param {Data} data @param {Report} explanation @param {Report[]} reports */
export function summarySection(data, explanation, reports) {
  const cards = reports
    .filter((report) => report.name !== "info" || reports.length === 1)
    .map((report) => {
      const title = element("h3", {}, outlineOf(report).title);
      return element("a", { href: `#${report.name}` }, title, sentence(report.verdict));
    });
  /** @param {boolean} prose */
  const tables = (prose) => explanation.tables.filter((table) => table.prose === prose).map((table) => tableView(table));
  const findings = element(
    "div",
    { id: "explain" },
    sentence(explanation.verdict, { class: "verdict" }),
    ...tables(true),
    element("div", { class: "beside" }, ...tables(false)),
    ...explanation.notes.map((note) => sentence(note, { class: "note" })),
  );
  return section(
    "summary",
    "Summary",
    ...notices(data),
    explanation.has_data ? findings : null,
    element("div", { class: "cards" }, ...cards),
  );
}

/** @param {Data} data @param {Report[]} reports Those with nothing to show. */
export function absenceSection({ window }, reports) {
  const reasons = reports.map((report) => element("li", {}, sentence(`${outlineOf(report).title}: ${report.verdict}`)));
  const cause = window ? element("p", { class: "note" }, `The log may have these outside ${window}.`) : null;
  return reports.length === 0 ? null : section("absent", "Not shown", element("ul", {}, ...reasons), cause);
}

/** @param {Report} report @param {Node | null} chart @param {import("./tables.js").Links} links */
export function reportSection(report, chart, links) {
  const { title, open } = outlineOf(report);
  /** @param {import("./types.js").Table} table */
  const rank = ({ key }) => (open.includes(key) ? open.indexOf(key) : open.length);
  const tables = [...report.tables]
    .sort((a, b) => rank(a) - rank(b))
    .map((table) => {
      const name = element("summary", {}, table.title || (TABLE_TITLES.get(table.key) ?? table.key));
      return element("details", open.includes(table.key) ? { open: "" } : {}, name, tableView(table, links));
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
