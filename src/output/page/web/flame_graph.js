// The flame graph's frames, with search, zoom and inversion.
import { tintOf } from "./bars.js";
import { CallNode, callTree, invertedTree, matchingSamples, samplesIn } from "./call_tree.js";
import { addTooltip, element, redrawer } from "./dom.js";
import { formatCount, formatRange, formatShare, formatTime, formatValue } from "./format.js";

/** @typedef {import("./types.js").Flame} Flame */

const FRAME_HEIGHT = 19;
const MOST_FRAMES = 4000;
const LETTER_WIDTH = 6.5;

/** @param {Flame} flame @param {number} size */
export function formatSize({ measure, unit }, size) {
  if (unit === "count") return `${formatCount(size)} samples`;
  const words = new Map([["alloc", "allocated"], ["wall", "of wall time"], ["retained", "retained"]]);
  return `${formatValue(size, unit)} ${words.get(measure) ?? `of ${measure}`}`;
}

export class FlameGraph {
  /** @param {import("./types.js").Data} data @param {import("./clock.js").Clock} clock */
  constructor(data, clock) {
    this.data = data;
    this.flame = data.flames[0];
    this.clock = clock;
    this.inverted = false;
    this.wanted = "";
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
    this.follows = false;
    this.redraw = redrawer(this.box, () => this.draw());
    clock.addEventListener("select", () => this.rebuild());
    addTooltip(this.box, (event) => (event.pointerType === "touch" ? [] : this.describe(this.drawn.get(event.target))));
    this.box.addEventListener("click", (event) => this.zoomTo(this.drawn.get(event.target)));
    this.box.addEventListener("keydown", (event) => this.press(event));
    this.rebuild();
  }

  // A snapshot, or a file without a clock, has no stretch of time to choose from.
  get range() {
    return this.flame.end_ns > this.flame.start_ns ? this.clock.selection : null;
  }

  /** @param {Flame} flame @param {boolean} inverted */
  show(flame, inverted) {
    this.flame = flame;
    this.inverted = inverted;
    this.zoomed = this.root;
    this.search(this.wanted);
    this.rebuild();
  }

  // The zoom follows its call path into the new tree, as far as that goes.
  rebuild() {
    const path = this.zoomed.path.slice(1);
    this.own = samplesIn(this.flame, this.range);
    this.root = (this.inverted ? invertedTree : callTree)(this.flame, this.own);
    let frame = this.root;
    for (const { fn } of path) {
      const next = frame.children.find((child) => child.fn === fn);
      if (next === undefined) break;
      frame = next;
    }
    this.zoomTo(frame);
  }

  /** @param {CallNode | undefined} frame */
  zoomTo(frame) {
    if (frame === undefined) return;
    this.zoomed = this.current = frame;
    this.follows = true;
    this.redraw();
  }

  /** @param {string} text Haskell names are full of `$` and `(`, so it is taken literally. */
  search(text) {
    this.wanted = text.trim().toLowerCase();
    const names = this.flame.functions.map(([name]) => name.toLowerCase());
    // A whole name means that function, and not those that it begins.
    const isWhole = names.includes(this.wanted);
    const matches = names.map((name) => (isWhole ? name === this.wanted : name.includes(this.wanted)));
    this.matches = this.wanted === "" ? null : matches;
    this.redraw();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { current } = this;
    const visible = new Set(this.drawn.values());
    const siblings = current.parent?.children ?? [];
    const place = siblings.indexOf(current);
    const moves = new Map([
      ["ArrowUp", current.parent],
      ["ArrowDown", current.children[0]],
      ["ArrowLeft", siblings[place - 1]],
      ["ArrowRight", siblings[place + 1]],
    ]);
    const next = moves.get(event.key);
    if (next && visible.has(next)) this.current = next;
    if (event.key === "Enter") this.zoomTo(current);
    else if (event.key === "Escape") this.zoomTo(this.root);
    else if (!moves.has(event.key)) return;
    event.preventDefault();
    this.box.parentElement?.scrollIntoView({ block: "nearest" });
    this.follows = true;
    this.redraw();
  }

  /** @param {CallNode} frame */
  nameOf(frame) {
    return frame.fn < 0 ? "all" : this.flame.functions[frame.fn][0];
  }

  get isCompared() {
    const { path_shifts, total_shifts } = this.flame;
    return Object.keys(path_shifts).length + Object.keys(total_shifts).length > 0;
  }

  /** @param {CallNode} frame Inverted, it has the change of the function that ran. */
  shiftOf(frame) {
    const { path_shifts, total_shifts, self_shifts } = this.flame;
    if (frame.fn < 0) return undefined;
    if (this.inverted) return self_shifts[frame.path[1].fn];
    return Object.hasOwn(path_shifts, this.root.children[0].node) ? path_shifts[frame.node] : total_shifts[frame.fn];
  }

  /**
   * Folding keeps own samples, and the data has each function's total for the whole run.
   * @param {boolean[]} matches By function.
   */
  describeMatches(matches) {
    const { self, total } = matchingSamples(this.flame, this.own, (fn) => matches[fn]);
    const totals = this.flame.functions.filter((_, fn) => matches[fn]).map((known) => known[3]);
    const least = totals.reduce((most, size) => Math.max(most, this.range ? 0 : size), total);
    const isExact = this.flame.least_weight === 1 || (!this.range && totals.length <= 1);
    const share = formatShare(least / (this.root.total || 1));
    const sizes = `${formatSize(this.flame, least)}; self ${formatSize(this.flame, self)}`;
    return `${isExact ? "" : "at least "}${share} match (${sizes})`;
  }

  /** @param {CallNode | undefined} frame */
  describe(frame) {
    if (frame === undefined) return [];
    const share = (/** @type {number} */ count) => formatShare(count / (this.root.total || 1));
    const time = this.flame.period_ns ? `, ${formatTime(frame.total * this.flame.period_ns)}` : "";
    const size = formatSize(this.flame, frame.total);
    const [, , place, total] = this.flame.functions[frame.fn] ?? ["", "", "", 0];
    const lines = [this.nameOf(frame), `${share(frame.total)} (${size}${time}), self ${share(frame.self)}`, place];
    if (total > frame.total && !this.range) lines.push(`${share(total)} over all its calls`);
    const shift = this.shiftOf(frame);
    if (shift) {
      const [before, after] = shift.map((amount) => formatValue(amount, this.flame.amount_unit));
      const whose = this.inverted ? `${this.nameOf(frame.path[1])} itself` : "whole run";
      lines.push(`${whose}: ${before} → ${after}${shift[2] ? "" : ", within noise"}`);
    }
    return lines.filter((line) => line !== "");
  }

  /** @param {CallNode} frame @param {boolean} isCompared */
  tint(frame, isCompared) {
    if (this.matches?.[frame.fn]) return "match";
    if (isCompared) {
      const [before, after, real] = this.shiftOf(frame) ?? [0, 0, 0];
      const strength = Math.abs(after - before) > Math.max(before, after) / 2 ? "much" : "some";
      return real ? `${strength}-${after > before ? "more" : "less"}` : "idle";
    }
    if (frame.fn < 0 || this.matches) return "idle";
    if (this.nameOf(this.inverted ? frame : frame.path[1]) === "[GC]") return "gc-frame";
    const [name, module] = this.flame.functions[frame.fn];
    return /^[[(<]/.test(name) ? "idle" : `tint${tintOf(module)}`;
  }

  /** @param {CallNode} frame @param {number} pixels Without room for both, the module gives way. */
  label(frame, pixels) {
    const name = this.nameOf(frame);
    const prefix = `${this.flame.functions[frame.fn]?.[1]}.`;
    if (pixels <= 24) return "";
    return name.length * LETTER_WIDTH > pixels && name.startsWith(prefix) ? name.slice(prefix.length) : name;
  }

  /** @returns {[CallNode, number, number][]} Each frame, with its left edge and width as shares. */
  layOut() {
    const { zoomed } = this;
    const whole = zoomed.total || 1;
    const narrowest = (1.5 * zoomed.total) / this.box.clientWidth;
    // Level by level, so that it is the deepest frames that a limit leaves out.
    /** @type {[CallNode, number, number][]} */
    const queue = [[zoomed, 0, 1]];
    for (const [frame, left] of queue) {
      let offset = left;
      for (const child of frame.children) {
        if (child.total < narrowest || queue.length >= MOST_FRAMES) break;
        queue.push([child, offset, child.total / whole]);
        offset += child.total / whole;
      }
    }
    /** @type {[CallNode, number, number][]} */
    const above = zoomed.path.slice(0, -1).map((frame) => [frame, 0, 1]);
    return [...above, ...queue];
  }

  // Scrolls the graph alone, so that the frame's figures above it stay in view.
  bringIntoView() {
    const { box } = this;
    const top = this.current.depth * FRAME_HEIGHT;
    if (this.current === this.zoomed) box.scrollTop = top - 2 * FRAME_HEIGHT;
    else box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + 2 * FRAME_HEIGHT - box.clientHeight));
  }

  draw() {
    this.drawn.clear();
    const { root, isCompared } = this;
    const pixels = this.box.clientWidth;
    const frames = this.layOut();
    const boxes = frames.map(([frame, left, width]) => {
      const box = element("div", {}, this.label(frame, width * pixels));
      box.style.cssText =
        `left: ${100 * left}%; width: ${100 * width}%; top: ${frame.depth * FRAME_HEIGHT}px;` +
        `background: var(--${this.tint(frame, isCompared)})`;
      box.classList.toggle("above", frame.depth < this.zoomed.depth);
      box.classList.toggle("current", frame === this.current);
      this.drawn.set(box, frame);
      return box;
    });
    const height = (frames[frames.length - 1][0].depth + 1) * FRAME_HEIGHT;
    this.box.replaceChildren(element("div", { style: `height: ${height}px` }, ...boxes));
    if (this.follows) this.bringIntoView();
    this.follows = false;

    this.status.textContent = `${formatSize(this.flame, root.total)} ${this.describeScope()}`;
    if (this.matches) this.status.append(`; ${this.describeMatches(this.matches)}`);
    this.detail.textContent = this.describe(this.current).join(" · ");
  }

  describeScope() {
    if (this.flame.measure === "retained") return `after ${formatTime(this.flame.start_ns)}`;
    const filters = [this.data.window, this.data.filters].filter((text) => text !== "").join(" and ");
    const when = this.range ? `from ${formatRange(this.range)}` : "";
    return [when, filters && `with ${filters}`].join(" ").trim() || "in the whole run";
  }
}
