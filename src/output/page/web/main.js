// Puts the page together from its data.
import { bandChart } from "./bands.js";
import { Clock } from "./clock.js";
import { button, element } from "./dom.js";
import { flameSection } from "./flame.js";
import { reportSection, summarySection } from "./reports.js";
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
  const sections = [
    summarySection(data.reports),
    timelineSection(data, clock),
    data.flame && flameSection(data.flame, clock),
    ...data.reports.map((report) =>
      reportSection(report, report.name === "heap" ? bandChart(report, clock) : null),
    ),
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
