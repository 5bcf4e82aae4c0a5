#include "analysis/profile/collection_times.hpp"

#include "query/per_cap.hpp"
#include "query/scan.hpp"

namespace evtool::analysis {
namespace {

struct CollectionSpans {
  void on(const RawEvent& raw, const GcStart& /*e*/) { started[raw.cap] = raw.time_ns; }
  void on(const RawEvent& raw, const GcEnd& /*e*/) {
    if (started[raw.cap]) spans.push_back({*started[raw.cap], raw.time_ns});
    started[raw.cap].reset();
  }

  query::PerCap<std::optional<u64>> started;
  std::vector<model::Interval> spans;
};

}  // namespace

CollectionTimes::CollectionTimes(const query::LogView& view) {
  CollectionSpans found;
  query::scan(view, found);
  std::sort(found.spans.begin(), found.spans.end(),
            [](model::Interval a, model::Interval b) { return a.start_ns < b.start_ns; });
  for (const model::Interval span : found.spans) {
    if (spans_.empty() || !spans_.back().touches(span)) spans_.push_back(span);
    spans_.back().end_ns = std::max(spans_.back().end_ns, span.end_ns);
  }
}

bool CollectionTimes::contains(u64 time_ns) const {
  const auto span =
      std::partition_point(spans_.begin(), spans_.end(),
                           [&](model::Interval earlier) { return earlier.end_ns < time_ns; });
  return span != spans_.end() && span->contains(time_ns);
}

}  // namespace evtool::analysis
