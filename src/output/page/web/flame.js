// The flame graph: its frames, search, zoom and inversion.
import { tintOf } from "./bars.js";
import { CallNode, callTree, matchingSamples, samplesIn } from "./call_tree.js";
import { addTooltip, button, element, redrawer, section } from "./dom.js";
import { formatCount, formatRange, formatShare, formatTime, formatValue } from "./format.js";
import { legend } from "./timeline.js";

const FRAME_HEIGHT = 19;
const MOST_FRAMES = 4000;

/**
 * @param {import("./types.js").Flame} flame
 * @param {number} size
 */
function formatSize({ measure, unit }, size) {
  if (unit === "count") return `${formatCount(size)} samples`;
  return `${formatValue(size, unit)} of ${measure}`;
}

class FlameGraph {
  /**
   * @param {import("./types.js").Flame} flame
   * @param {import("./clock.js").Clock} clock
   */
  constructor(flame, clock) {
    this.flame = flame;
    this.clock = clock;
    this.inverted = false;
    this.own = new Float64Array();
    this.root = new CallNode(-1, null);
    this.zoomed = this.root;
    this.current = this.root;
    /** @type {boolean[] | null} */
    this.matches = null;
    /** @type {Map<EventTarget | null, CallNode>} */
    this.drawn = new Map();
    this.status = element("output", { id: "flame-status" });
    this.detail = element("output", { id: "flame-detail", class: "note" });
    this.box = element("div", {
      class: "flame",
      tabindex: "0",
      role: "application",
      "aria-label": "Flame graph. Arrow keys move, Enter zooms and Escape zooms out.",
    });
    this.redraw = redrawer(this.box, () => this.draw());
    clock.addEventListener("select", () => this.rebuild());
    addTooltip(this.box, (event) => this.describe(this.drawn.get(event.target)));
    this.box.addEventListener("click", (event) => this.zoomTo(this.drawn.get(event.target)));
    this.box.addEventListener("keydown", (event) => this.press(event));
    this.rebuild();
  }

  // The zoom follows its call path into the new tree, as far as that goes.
  rebuild() {
    const path = this.zoomed.path.slice(1);
    this.own = samplesIn(this.flame, this.clock.selection);
    this.root = callTree(this.flame, this.own, this.inverted);
    let frame = this.root;
    for (const { fn } of path) {
      const next = frame.children.get(fn);
      if (next === undefined) break;
      frame = next;
    }
    this.zoomTo(frame);
  }

  /** @param {CallNode | undefined} frame */
  zoomTo(frame) {
    if (frame === undefined) return;
    this.zoomed = this.current = frame;
    this.redraw();
  }

  /** @param {string} text Haskell names are full of `$` and `(`, so it is taken literally. */
  search(text) {
    const wanted = text.trim().toLowerCase();
    const names = this.flame.functions.map(([name]) => name.toLowerCase());
    this.matches = wanted === "" ? null : names.map((name) => name.includes(wanted));
    this.redraw();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { current } = this;
    const visible = new Set(this.drawn.values());
    const siblings = current.parent?.sorted ?? [];
    const place = siblings.indexOf(current);
    const moves = new Map([
      ["ArrowUp", current.parent],
      ["ArrowDown", current.sorted[0]],
      ["ArrowLeft", siblings[place - 1]],
      ["ArrowRight", siblings[place + 1]],
    ]);
    const next = moves.get(event.key);
    if (next && visible.has(next)) this.current = next;
    if (event.key === "Enter") this.zoomTo(current);
    else if (event.key === "Escape") this.zoomTo(this.root);
    else if (!moves.has(event.key)) return;
    event.preventDefault();
    this.redraw();
  }

  /** @param {CallNode} frame */
  nameOf(frame) {
    return frame.fn < 0 ? "all" : this.flame.functions[frame.fn][0];
  }

  /** @param {CallNode} frame */
  shiftOf({ node }) {
    const [before, after, real] = this.flame.shifts.slice(3 * node, 3 * node + 3);
    return node === 0 || real === undefined ? null : { before, after, real: real === 1 };
  }

  /** @param {CallNode | undefined} frame */
  describe(frame) {
    if (frame === undefined) return [];
    const share = (/** @type {number} */ count) => formatShare(count / (this.root.total || 1));
    const time = this.flame.period_ns ? `, ${formatTime(frame.total * this.flame.period_ns)}` : "";
    const size = formatSize(this.flame, frame.total);
    const lines = [
      this.nameOf(frame),
      `${share(frame.total)} (${size}${time}), self ${share(frame.self)}`,
      this.flame.functions[frame.fn]?.[2] ?? "",
    ];
    const shift = this.shiftOf(frame);
    if (shift) {
      const change = `${formatShare(shift.before)} → ${formatShare(shift.after)} of the whole run`;
      lines.push(shift.real ? change : `${change}, within sampling noise`);
    }
    return lines.filter((line) => line !== "");
  }

  /** @param {CallNode} frame */
  tint(frame) {
    if (this.matches?.[frame.fn]) return "match";
    const shift = this.shiftOf(frame);
    if (shift) {
      const { before, after, real } = shift;
      const strength = Math.abs(after - before) > Math.max(before, after) / 3 ? "much" : "some";
      return real ? `${strength}-${after > before ? "more" : "less"}` : "idle";
    }
    const outermost = this.inverted ? frame : frame.path[1];
    if (frame.fn < 0 || this.matches) return "idle";
    if (this.nameOf(outermost) === "[GC]") return "gc-frame";
    const [name, module] = this.flame.functions[frame.fn];
    return /^[[(<]/.test(name) ? "idle" : `tint${tintOf(module)}`;
  }

  /**
   * @param {CallNode} frame
   * @param {number} left Like the width, a share of the graph's.
   * @param {number} width
   */
  place(frame, left, width) {
    const box = element("div", {}, width * this.box.clientWidth > 24 ? this.nameOf(frame) : "");
    box.style.cssText =
      `left: ${100 * left}%; width: ${100 * width}%; top: ${frame.depth * FRAME_HEIGHT}px;` +
      `background: var(--${this.tint(frame)})`;
    box.classList.toggle("above", frame.depth < this.zoomed.depth);
    box.classList.toggle("current", frame === this.current);
    this.drawn.set(box, frame);
    return box;
  }

  draw() {
    this.drawn.clear();
    const { zoomed, root } = this;
    const boxes = zoomed.path.slice(0, -1).map((frame) => this.place(frame, 0, 1));
    const narrowest = (1.5 * zoomed.total) / this.box.clientWidth;
    // Level by level, so that it is the deepest frames that a limit leaves out.
    const queue = [{ frame: zoomed, before: 0 }];
    for (const { frame, before } of queue) {
      const whole = zoomed.total || 1;
      boxes.push(this.place(frame, before / whole, (frame.total || 1) / whole));
      let offset = before;
      for (const child of frame.sorted) {
        if (child.total < narrowest || queue.length >= MOST_FRAMES) break;
        queue.push({ frame: child, before: offset });
        offset += child.total;
      }
    }
    const height = (queue[queue.length - 1].frame.depth + 1) * FRAME_HEIGHT;
    this.box.replaceChildren(element("div", { style: `height: ${height}px` }, ...boxes));
    if (this.box.matches(":focus-visible"))
      this.box.querySelector(".current")?.scrollIntoView({ block: "nearest" });

    const chosen = this.clock.selection;
    const when = chosen ? `from ${formatRange(chosen)}` : "in the whole run";
    this.status.textContent = `${formatSize(this.flame, root.total)} ${when}`;
    if (this.matches) {
      const share = matchingSamples(this.flame, this.own, this.matches) / (root.total || 1);
      this.status.append(`; ${formatShare(share)} match`);
    }
    this.detail.textContent = this.current === root ? "" : this.describe(this.current).join(" · ");
  }
}

/** @param {import("./types.js").Flame} flame */
function flameNote(flame) {
  const step = formatTime((flame.end_ns - flame.start_ns) / flame.steps);
  const parts = [
    "Callers are above their callees, or below them when inverted. Click a frame to zoom.",
    "Keys: arrows, Enter and Esc.",
    `Resolution: a selection is widened to steps of ${step}.`,
  ];
  if (flame.least_weight > 1)
    parts.push(`Calls with under ${formatSize(flame, flame.least_weight)} are folded.`);
  if (flame.shifts.length === 0) parts.push("Colours tell modules apart.");
  else {
    const what = flame.shifts_by_function ? "function" : "call path";
    parts.push(`Unless inverted, colours show the change in each ${what}'s share of the run.`);
  }
  return element("p", { class: "note" }, parts.join(" "));
}

/**
 * @param {import("./types.js").Flame} flame
 * @param {import("./clock.js").Clock} clock
 */
export function flameSection(flame, clock) {
  const graph = new FlameGraph(flame, clock);
  const search = element("input", {
    type: "search",
    placeholder: "Search functions",
    "aria-label": "Search functions",
  });
  search.addEventListener("input", () => graph.search(search.value));
  const invert = button("Invert", () => {
    graph.inverted = !graph.inverted;
    invert.setAttribute("aria-pressed", String(graph.inverted));
    graph.zoomed = graph.root;
    graph.rebuild();
  });
  invert.setAttribute("aria-pressed", "false");
  const unzoom = button("Unzoom", () => graph.zoomTo(graph.root));
  const changes = legend([
    ["much-more", "much more than the baseline"],
    ["some-more", "more"],
    ["idle", "within sampling noise"],
    ["some-less", "less"],
    ["much-less", "much less"],
  ]);
  return section(
    "flame",
    "Flame graph",
    element("div", { class: "controls" }, search, invert, unzoom, graph.status),
    graph.box,
    graph.detail,
    flame.shifts.length > 0 ? changes : null,
    flameNote(flame),
  );
}
