// What fills the heap, and what keeps it alive?
#pragma once

#include "analysis/heap/snapshots.hpp"
#include "model/report.hpp"

namespace evtool::analysis {

inline constexpr const char* no_snapshot_reason =
    "the log has no heap snapshot. Record it with --heap.";

struct RetainerOptions {
  std::optional<u64> snapshot;  // From 1. Without it, the largest.
  std::optional<u64> since;     // An earlier one to compare with, from 1.
  // The log that has the earlier one, if that is another. Without `since`, its largest is taken.
  const LoggedSnapshots* baseline = nullptr;
};

// Throws UsageError for a snapshot that the log does not have.
model::Report retainers_report(const LoggedSnapshots& snapshots, const RetainerOptions& options);

// Who holds the most, as a sentence.
std::string describe_holder(const LoggedSnapshot& snapshot);

}  // namespace evtool::analysis
