// Which module and compiler pass is slow?
#pragma once

#include <memory>

#include "analysis/timings/timing_totals.hpp"
#include "query/log.hpp"

namespace evtool {

Report timings_report(const std::shared_ptr<Ledger>& ledger, std::size_t steps = sparkline_steps);
Report timings_report(std::span<Log> logs, bool list_spans, std::size_t steps = sparkline_steps);

}  // namespace evtool
