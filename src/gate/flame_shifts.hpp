// Marks each frame of a flame graph with its change since an earlier run.
#pragma once

#include "gate/metrics.hpp"
#include "model/flame.hpp"

namespace evtool::gate {

void compare_paths(model::Flame& flame, const model::Profile& before);
// `report` names the metrics that the graph is made from.
void compare_functions(model::Flame& flame, std::string_view report, const Metrics& before,
                       const Metrics& after);

}  // namespace evtool::gate
