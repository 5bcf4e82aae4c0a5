// Reads the passes of one or more logs, placed on their wall clocks.
#pragma once

#include "analysis/log.hpp"
#include "analysis/timings/ledger.hpp"

namespace evtool {

void read_timing_logs(std::span<Log> logs, Ledger& ledger);

}  // namespace evtool
