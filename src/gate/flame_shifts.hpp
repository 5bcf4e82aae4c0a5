// Marks each frame of a flame graph with its change since an earlier run.
#pragma once

#include "gate/metrics.hpp"
#include "model/flame.hpp"

namespace evtool {

// Compares each call path.
void compare_flame(Flame& flame, const Profile& before);
// A baseline has no call paths, so this compares each function's total share.
void compare_flame(Flame& flame, const Metrics& before, const Metrics& after);

}  // namespace evtool
