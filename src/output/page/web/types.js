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
 * @property {[string, string, string][]} functions Name, module and place.
 * @property {number[]} nodes Parent and function of each node from 1; the root is 0.
 * @property {number[]} samples Step, node and size.
 * @property {number[]} shifts For each node from 0: old share, new share, 1 if beyond noise.
 * @property {boolean} shifts_by_function
 */

/**
 * @typedef {object} Data
 * @property {string} version
 * @property {string} title
 * @property {string} baseline
 * @property {Report[]} reports
 * @property {Timeline} timeline
 * @property {Flame | null} flame
 */

export {};
