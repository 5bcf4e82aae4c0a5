// Marks each frame of a flame graph with its change since an earlier run.
#pragma once

#include "gate/metrics.hpp"
#include "model/flame.hpp"

namespace evtool::gate {

// Compares each call path.
void compare_flame(model::Flame& flame, const model::Profile& before);
// A baseline has no call paths, so this compares each function's total share.
void compare_flame(model::Flame& flame, const Metrics& before, const Metrics& after);

}  // namespace evtool::gate
