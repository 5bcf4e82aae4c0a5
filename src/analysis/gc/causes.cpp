#include "analysis/gc/causes.hpp"

#include <set>

#include "query/scan.hpp"
#include "rts/flag_values.hpp"
#include "rts/libraries.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

// The runtime notices idleness at a tick of its timer, so no sooner than this.
constexpr u64 least_idle_ns = 8'000'000;

// The runtime wakes its I/O managers to start an idle collection, so their runs are not activity.
struct Managers {
  void on(const RawEvent& /*raw*/, const ThreadLabel& e) {
    if (rts::is_manager_label(e.text)) threads.insert(e.thread);
  }
  std::set<u32> threads;
};

// What the leader of each collection did just before: `performGC` is a foreign call.
struct Triggers {
  struct Cap {
    u64 stopped_ns = 0;
    u16 status = 0;
    std::optional<u64> requested_ns;
    u64 began_ns = 0;
  };

  void on(const RawEvent& raw, const StopThread& e) {
    if (managers.threads.contains(e.thread)) return;
    caps[raw.cap].stopped_ns = raw.time_ns;
    caps[raw.cap].status = e.status;
  }
  void on(const RawEvent& raw, const RequestSeqGc& /*e*/) {
    caps[raw.cap].requested_ns = raw.time_ns;
  }
  void on(const RawEvent& raw, const RequestParGc& /*e*/) {
    caps[raw.cap].requested_ns = raw.time_ns;
  }
  void on(const RawEvent& raw, const GcStart& /*e*/) {
    Cap& cap = caps[raw.cap];
    cap.began_ns = std::exchange(cap.requested_ns, std::nullopt).value_or(raw.time_ns);
  }
  void on(const RawEvent& raw, const GcStatsGhc& /*e*/) {
    const Cap& cap = caps[raw.cap];
    const Interval pause{cap.began_ns, raw.time_ns};
    if (!window.contains(cap.began_ns) || cap.status == stop::heap_overflow) return;
    const u64 gap_ns = Interval{cap.stopped_ns, cap.began_ns}.length();
    if (gap_ns >= least_idle_ns && can_idle) {
      add(causes.idle, pause);
    } else if (cap.status == stop::foreign_call) {
      add(causes.forced, pause);
    }
  }

  static void add(CollectionCauses::Group& group, Interval pause) {
    ++group.count;
    group.pause_ns += pause.length();
  }

  Interval window;
  bool can_idle;
  const Managers& managers;
  CollectionCauses& causes;
  query::PerCap<Cap> caps = {};
};

// For a log that does not give it. Minor collections show an area that is below the default.
u64 least_likely_area(GcCollector& run) {
  std::optional<u64> most_bytes;
  run.for_each([&](const Collection& gc) {
    if (!gc.live_bytes) most_bytes = std::max(most_bytes, gc.allocated_bytes);
  });
  return std::min<u64>(most_bytes.value_or(~u64{0}), rts::least_default_area_bytes);
}

}  // namespace

CollectionCauses::CollectionCauses(const query::LogView& view, GcCollector& run) {
  const double idle_seconds =
      rts::flag_number(run.process.flags, "-I").value_or(rts::default_idle_seconds);
  const bool can_idle = run.process.is_threaded() != false && idle_seconds != 0;
  if (run.scanned.count(kind_of<StopThread>) != 0 && run.scanned.count(kind_of<GcStatsGhc>) != 0) {
    Managers managers;
    query::scan(view, managers);
    Triggers triggers{view.window, can_idle, managers, *this};
    query::scan(view, triggers);
    return;
  }
  // A heap census also brings a collection forward.
  if (run.censuses != 0) return;
  const u64 area_bytes = run.settings ? run.settings->alloc_area_bytes : least_likely_area(run);
  u64 previous_end_ns = 0;
  run.for_each([&](const Collection& gc) {
    const u64 gap_ns =
        Interval{std::exchange(previous_end_ns, gc.pause.end_ns), gc.pause.start_ns}.length();
    if (!gc.live_bytes || gc.allocated_bytes.value_or(area_bytes) >= area_bytes / 2) return;
    const bool may_be_idle = can_idle && static_cast<double>(gap_ns) >= 0.8e9 * idle_seconds;
    Triggers::add(may_be_idle ? idle_or_forced : forced, gc.pause);
  });
}

}  // namespace evtool::analysis
