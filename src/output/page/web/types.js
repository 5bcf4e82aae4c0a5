// The data that page.cpp and timeline_sketch.cpp write. Times are nanoseconds of the log's clock.

/** @typedef {{start: number, end: number}} Range */

/**
 * A number comes with its text.
 * @typedef {null | string | [number, string] | {shape: (number | null)[]}} Cell
 */

/**
 * @typedef {object} Table
 * @property {string} key
 * @property {string} title
 * @property {boolean} prose Each row is one paragraph.
 * @property {{key: string, label: string, bar: boolean}[]} columns
 * @property {Cell[][]} rows
 * @property {number} count Of all its rows, of which a long table has only some.
 * @property {number} ranked This many rows are right at the start of each order.
 * @property {boolean} sorts
 */

/**
 * @typedef {object} Series
 * @property {string} key
 * @property {string} label
 * @property {string} unit
 * @property {number} start_ns
 * @property {number} end_ns
 * @property {(number | null)[]} values In equal steps.
 */

/**
 * @typedef {object} Report
 * @property {string} name
 * @property {boolean} complete
 * @property {boolean} has_data
 * @property {string} verdict
 * @property {[string, string][]} metrics
 * @property {Series[]} series
 * @property {Table[]} tables
 * @property {string[]} notes
 */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} process Empty if there is only one.
 * @property {string} running A letter for each step, unless the timeline is exact.
 * @property {string} gc Likewise.
 * @property {number[]} slices If it is exact: gap, length and name (-1 for GC) of each.
 */

/**
 * @typedef {object} Timeline
 * @property {number} start_ns
 * @property {number} end_ns
 * @property {number} steps
 * @property {boolean} exact
 * @property {number} lane_count
 * @property {Lane[]} lanes
 * @property {string[]} slice_names
 * @property {number} bar_count
 * @property {[number, number, number, string, number][]} bars Start, length, track, name, is a pass.
 * @property {number} marker_count
 * @property {[number, string][]} markers
 */

/** @typedef {Record<number, [number, number, number] | undefined>} Shifts Old, new, and 1 if beyond noise. */

/**
 * @typedef {object} Flame
 * @property {number} start_ns
 * @property {number} end_ns
 * @property {number} steps
 * @property {string} measure
 * @property {string} unit Of the sizes below: `count` for samples, or the unit of weighted ones.
 * @property {number} count Of all samples.
 * @property {number} period_ns 0 unless every sample stands for this time.
 * @property {number} least_weight The least size of a call that is not folded.
 * @property {[string, string, string, number][]} functions Name, module, place and total before folding.
 * @property {number[]} nodes How far back its parent is, and its function, for each node from 1; the root is 0.
 * @property {number[]} samples Step, node and size.
 * @property {boolean} own It has only the user's code.
 * @property {string} amount_unit Of the shifts.
 * @property {Shifts} path_shifts By node.
 * @property {Shifts} total_shifts By function.
 * @property {Shifts} self_shifts By function.
 */

/**
 * @typedef {object} Data
 * @property {string} version
 * @property {string} title
 * @property {string} baseline
 * @property {boolean} baseline_is_partial
 * @property {string} window The options that narrow the whole page.
 * @property {string} filters Those that narrow the samples.
 * @property {string[]} warnings
 * @property {Report[]} reports
 * @property {Timeline} timeline
 * @property {Flame[]} flames
 */

export {};
