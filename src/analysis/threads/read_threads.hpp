// Follows a log's threads and capabilities from its start to its end.
#pragma once

#include "analysis/threads/counters.hpp"
#include "analysis/threads/scheduler.hpp"
#include "query/log_view.hpp"
#include "query/scan_result.hpp"
#include "query/spans/marks.hpp"

namespace evtool::analysis {

struct LoggedThreads {
  LoggedThreads(const query::LogView& view, std::size_t steps);

  // `thread 4`, with its label if it has one.
  [[nodiscard]] std::string name_of(u32 thread) const;
  // The share of the capabilities' time in which they ran nothing and did not collect.
  [[nodiscard]] double idle_share() const;

  Counters counters;
  query::Marks marks{query::Marks::user_spans};
  std::shared_ptr<Scheduler> scheduler;
  query::ScanResult scanned;
  ThreadTimes all;
  u64 capabilities = 0;
  u64 collecting_ns = 0;  // Summed over the capabilities.
  bool has_scheduler_events = false;
};

}  // namespace evtool::analysis
