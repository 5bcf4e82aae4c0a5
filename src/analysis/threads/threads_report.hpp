// What ran, what waited, and on what?
#pragma once

#include "model/interval.hpp"
#include "query/log.hpp"

namespace evtool {

Report threads_report(Log& log, std::size_t steps = sparkline_steps);

}  // namespace evtool
