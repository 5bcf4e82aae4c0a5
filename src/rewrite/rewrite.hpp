// Writes a smaller log, or one log of several.
#pragma once

#include "query/event_filter.hpp"
#include "query/log.hpp"

namespace evtool {

// Keeps the chosen events and the definitions that they need. Returns how many were written.
u64 cut_log(Log& log, const EventCriteria& criteria, ByteSink& sink);

// Places the logs on their wall clocks. Returns the names of those that have none.
std::vector<std::string> merge_logs(std::span<Log> logs, ByteSink& sink);

}  // namespace evtool
