// Which module and compiler pass is slow?
#pragma once

#include <memory>

#include "model/interval.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

struct TimingTotals;

model::Report timings_report(const std::shared_ptr<TimingTotals>& timings,
                             std::size_t steps = model::sparkline_steps);
model::Report timings_report(std::span<query::Log> logs, bool list_spans,
                             std::size_t steps = model::sparkline_steps);

}  // namespace evtool::analysis
