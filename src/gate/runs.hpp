// Several runs of one program as one.
#pragma once

#include "gate/metrics.hpp"

namespace evtool::gate {

// Each figure's median, with its lowest and highest value. There must be a run. Throws UsageError
// if their samples measure different things.
Metrics median_of(std::vector<Metrics> runs);

}  // namespace evtool::gate
