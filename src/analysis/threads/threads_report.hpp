// What ran, what waited, and on what?
#pragma once

#include "model/interval.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

model::Report threads_report(query::Log& log, std::size_t steps = model::sparkline_steps);

}  // namespace evtool::analysis
