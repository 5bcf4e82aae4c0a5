// Holds a run's metrics to their limits.
#pragma once

#include "gate/limits.hpp"
#include "gate/metrics.hpp"

namespace evtool::gate {

// The reports that the limits are on. Throws UsageError for one that does not exist.
std::vector<std::string_view> reports_limited_by(std::span<const Limit> limits);

struct Judgement {
  model::Table table;    // `limits`: a row for each figure that fails, or else for each limit.
  model::Table results;  // For people: one row for each limit, however many rows its `*` matches.
  std::size_t failed = 0;
  std::string verdict;
};

// `before` may be null if no limit needs it. A metric that a run lacks fails. A limit that no run
// could meet, for its name or its unit, throws UsageError.
Judgement judge(std::span<const Limit> limits, const Metrics* before, const Metrics& after);

}  // namespace evtool::gate
