// Puts the page together from its data.
import { bandChart } from "./bands.js";
import { Clock } from "./clock.js";
import { button, element } from "./dom.js";
import { flameSection } from "./flame.js";
import { longestBars } from "./passes.js";
import { absenceSection, reportSection, summarySection } from "./reports.js";
import { timelineSection } from "./timeline.js";

// It follows the system until it is pressed.
function themeSwitch() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { classList } = document.documentElement;
  /** @param {boolean} dark */
  const apply = (dark) => {
    classList.toggle("dark", dark);
    made.setAttribute("aria-pressed", String(dark));
    document.dispatchEvent(new Event("theme"));
  };
  const made = button("Dark", () => apply(!classList.contains("dark")));
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return made;
}

/** @param {import("./types.js").Data} data */
function showPage(data) {
  const clock = new Clock({ start: data.timeline.start_ns, end: data.timeline.end_ns });
  const [explanation, ...rest] = data.reports;
  const bars = longestBars(data.timeline.bars);
  /** @param {string} name A module of several packages has its package's name too. */
  const zoomTo = (name) => {
    const range = bars.get(name) ?? bars.get(name.replace(/ \([^)]*\)/, ""));
    if (range === undefined) return null;
    return () => {
      const margin = (range.end - range.start) / 10;
      clock.show({ start: range.start - margin, end: range.end + margin });
      clock.select(range);
      document.getElementById("timeline")?.scrollIntoView();
    };
  };
  const live = rest.flatMap(({ series }) => series).find(({ key }) => key === "live_bytes");
  const shown = rest.filter((report) => report.has_data || report.name === "info");
  const sections = [
    summarySection(data, explanation, shown),
    timelineSection(data, clock),
    flameSection(data, clock),
    ...shown.map((report) =>
      reportSection(
        report,
        report.name === "heap" ? bandChart(report, live, clock) : null,
        report.name === "timings" ? zoomTo : () => null,
      ),
    ),
    absenceSection(data, rest.filter((report) => !shown.includes(report))),
  ].filter((made) => made !== null);
  const links = sections.map(({ id, firstChild }) =>
    element("a", { href: `#${id}` }, firstChild?.textContent ?? id),
  );
  const against = data.baseline ? element("small", {}, ` against ${data.baseline}`) : null;
  const title = element("h1", {}, data.title, against);
  document.title = `${data.title} · evtool report`;
  document.body.prepend(
    element("header", {}, title, element("nav", {}, ...links), themeSwitch()),
    element("main", {}, ...sections),
    element("footer", { class: "note" }, `Made by evtool ${data.version}`),
  );
}

showPage(JSON.parse(document.getElementById("data")?.textContent ?? ""));
