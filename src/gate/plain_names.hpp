// Metrics as people read them.
#pragma once

#include "gate/metrics.hpp"

namespace evtool::gate {

// `longest pause` for gc.max_pause_ns, and `allocation of Main` for
// timings.modules.Main.alloc_bytes.
std::string plain_name(const MetricPath& path);

}  // namespace evtool::gate
