// The collections that did not come from a full allocation area.
#pragma once

#include "analysis/gc/collector.hpp"

namespace evtool::analysis {

struct CollectionCauses {
  struct Group {
    u64 count = 0;
    u64 pause_ns = 0;
  };

  CollectionCauses() = default;
  // Takes a scan.
  CollectionCauses(const query::LogView& view, GcCollector& run);

  Group idle;
  Group forced;
  Group idle_or_forced;  // Only the scheduler's events can tell.
};

}  // namespace evtool::analysis
