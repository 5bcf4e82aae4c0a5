#include "analysis/threads/read_threads.hpp"

#include <fmt/format.h>

#include "analysis/run_settings.hpp"
#include "base/escape.hpp"
#include "query/sorted_scan.hpp"

namespace evtool::analysis {

namespace {

using OtherHandlers = query::Both<query::Marks, Counters>;
using ThreadHandlers = query::Both<Scheduler, OtherHandlers>;

// Left to itself in a large unit, the compiler makes a call for each field that it decodes.
[[gnu::flatten]] query::ScanResult follow_threads(query::SortedScan& sorted,
                                                  ThreadHandlers& handlers) {
  return sorted.run(handlers);
}

}  // namespace

LoggedThreads::LoggedThreads(const query::LogView& view, std::size_t steps)
    : counters(view.window) {
  RunSettings settings;
  query::SortedScan sorted(view, settings);
  scheduler = std::make_shared<Scheduler>(sorted.result().extent(), steps, settings.is_threaded());
  OtherHandlers others{marks, counters};
  ThreadHandlers handlers{*scheduler, others};
  scanned = follow_threads(sorted, handlers);
  scheduler->finish();
  for (const auto& [name, times] : scheduler->groups) all.add(times);
  scheduler->caps.for_each([&](u16 /*number*/, const Scheduler::Cap& cap) {
    capabilities += cap.exists ? 1 : 0;
    collecting_ns += cap.gc_ns;
  });
  has_scheduler_events =
      all.threads != 0 && !std::ranges::all_of(scheduler->threads, [](auto& entry) {
        return entry.second.state == query::ThreadState::unknown;
      });
}

std::string LoggedThreads::name_of(u32 thread) const {
  const Scheduler::Thread* found = scheduler->threads.find(thread);
  const u32 label = found != nullptr ? found->label : 0;
  return label == 0 ? fmt::format("thread {}", thread)
                    : fmt::format("thread {} ({})", thread,
                                  shorten(printable(scheduler->labels[label]), 40));
}

double LoggedThreads::idle_share() const {
  return std::max(
      0.0, 1 - ratio(all.running_ns + collecting_ns, scheduler->extent().length() * capabilities));
}

}  // namespace evtool::analysis
