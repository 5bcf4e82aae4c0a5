// Reads the passes of one or more logs, placed on their wall clocks.
#pragma once

#include "analysis/timings/timing_totals.hpp"
#include "query/log.hpp"
#include "query/scan_result.hpp"

namespace evtool::analysis {

std::vector<query::ScanResult> read_timing_logs(std::span<query::Log> logs, TimingTotals& timings);

}  // namespace evtool::analysis
