// Did this commit make it worse?
#pragma once

#include "gate/metrics.hpp"

namespace evtool {

Report diff_report(const Metrics& before, const Metrics& after);

}  // namespace evtool
