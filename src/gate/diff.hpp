// Did this commit make it worse?
#pragma once

#include "gate/metrics.hpp"

namespace evtool::gate {

model::Report diff_report(const Metrics& before, const Metrics& after);

}  // namespace evtool::gate
