// Chooses how to sample, from what was asked for and what this machine allows.
#pragma once

#include "record/perf/tree_watch.hpp"
#include "record/process/recorded_process.hpp"

namespace evtool {

// Fills in `tree.sampling`. Returns nothing where it falls back to timers.
std::optional<TreeWatch> set_up_sampling(Tree& tree, pid_t root);

// The event that records the present state of sampling.
Sampling sampling_event(const SamplingPlan& plan);

}  // namespace evtool
