// Writes one log of several.
#pragma once

#include <span>
#include <vector>

#include "query/log.hpp"

namespace evtool::rewrite {

struct MergeResult {
  std::vector<std::string> without_clock;  // The names of the logs that have no wall clock.
  std::vector<std::string> warnings;       // Why the merged log is not whole.
};

// Joins the pieces of each run, and places the runs on their wall clocks.
MergeResult merge_logs(std::span<query::Log> logs, ByteSink& sink);

}  // namespace evtool::rewrite
