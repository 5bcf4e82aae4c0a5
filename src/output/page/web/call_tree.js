// The call tree of a stretch of time, the right way up or inverted.

/** @typedef {import("./types.js").Flame} Flame */

export class CallNode {
  /**
   * @param {number} fn An index into the flame's functions; -1 for the root.
   * @param {CallNode | null} parent
   */
  constructor(fn, parent) {
    this.fn = fn;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.total = 0;
    this.self = 0;
    // Its node in the data. An inverted tree has no one node for a frame.
    this.node = 0;
    /** @type {Map<number, CallNode>} */
    this.children = new Map();
  }

  /** @param {number} fn */
  child(fn) {
    const found = this.children.get(fn) ?? new CallNode(fn, this);
    this.children.set(fn, found);
    return found;
  }

  // The heaviest first.
  get sorted() {
    return [...this.children.values()].sort((a, b) => b.total - a.total || a.fn - b.fn);
  }

  /** @returns {CallNode[]} From the root down to this one. */
  get path() {
    return [...(this.parent?.path ?? []), this];
  }
}

/**
 * Each node's own samples in the steps that the range touches.
 * @param {Flame} flame
 * @param {import("./types.js").Range | null} range
 */
export function samplesIn({ start_ns, end_ns, steps, nodes, samples }, range) {
  const step = Math.max(1, (end_ns - start_ns) / steps);
  const first = range ? Math.floor((range.start - start_ns) / step) : 0;
  const last = range ? Math.ceil((range.end - start_ns) / step) - 1 : steps;
  const own = new Float64Array(nodes.length / 2 + 1);
  for (let i = 0; i < samples.length; i += 3)
    if (samples[i] >= first && samples[i] <= last) own[samples[i + 1]] += samples[i + 2];
  return own;
}

/**
 * @param {Flame} flame
 * @param {Float64Array} own
 * @param {boolean} inverted
 */
export function callTree({ nodes }, own, inverted) {
  const root = new CallNode(-1, null);
  own.forEach((count, leaf) => {
    if (count === 0) return;
    const path = [];
    for (let node = leaf; node !== 0; node = nodes[2 * node - 2]) path.push(node);
    let frame = root;
    root.total += count;
    for (const node of inverted ? path : path.reverse()) {
      frame = frame.child(nodes[2 * node - 1]);
      frame.total += count;
      if (node === leaf) frame.self += count;
      if (!inverted) frame.node = node;
    }
  });
  return root;
}

/**
 * The samples with a matching function anywhere on their stack.
 * @param {Flame} flame
 * @param {Float64Array} own
 * @param {boolean[]} matches By function.
 */
export function matchingSamples({ nodes }, own, matches) {
  const under = [false];
  let sum = 0;
  for (let node = 1; node < own.length; ++node) {
    under[node] = under[nodes[2 * node - 2]] || matches[nodes[2 * node - 1]];
    if (under[node]) sum += own[node];
  }
  return sum;
}
