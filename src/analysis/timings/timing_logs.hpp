// Reads the passes of one or more logs, placed on their wall clocks.
#pragma once

#include "analysis/timings/timing_totals.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

// Either all of the logs or none may stand for text.
std::shared_ptr<TimingTotals> read_timings(std::span<query::Log> logs, bool keeps_spans);

}  // namespace evtool::analysis
