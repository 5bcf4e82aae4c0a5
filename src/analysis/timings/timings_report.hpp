// Which module and compiler pass is slow?
#pragma once

#include <memory>

#include "model/interval.hpp"
#include "query/log.hpp"

namespace evtool {

struct TimingTotals;

Report timings_report(const std::shared_ptr<TimingTotals>& timings,
                      std::size_t steps = sparkline_steps);
Report timings_report(std::span<Log> logs, bool list_spans, std::size_t steps = sparkline_steps);

}  // namespace evtool
