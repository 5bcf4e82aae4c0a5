// The rules, by the report that shows them. Each adds what it finds, in order of cost, and may
// stay silent about what an earlier finding explains.
#pragma once

#include "analysis/findings/evidence.hpp"
#include "analysis/findings/finding.hpp"
#include "analysis/findings/time_split.hpp"

namespace evtool::analysis {

// Below this share of the run, tuning the collector gains next to nothing.
inline constexpr double notable_gc_share = 0.10;

// A shorter time is over before any advice could matter.
inline bool is_costly(u64 gc_ns, const GcSummary& gc) {
  return gc_ns >= 20'000'000 && ratio(gc_ns, gc.extent.length()) >= notable_gc_share;
}

// `leak`, `pinned` and `growth`.
void find_memory_faults(Evidence& evidence, Findings& findings);
// Why collections happen or begin late: `safe_point`, `heap_limit`, `idle_gc` and `forced_gc`.
void find_collection_causes(Evidence& evidence, Findings& findings);
// `allocation_area`, `old_generation`, `parallel_gc` and `long_pauses`.
void find_gc_tuning(Evidence& evidence, Findings& findings);
// `deadlock`, `contention`, `starvation`, `thread_leak` and `wasted_sparks`.
void find_thread_faults(Evidence& evidence, Findings& findings);
// `waiting`, `hot_function` and `allocator`.
void find_costly_code(Evidence& evidence, const TimeSplit& split, Findings& findings);
std::optional<Finding> hot_function(const LoadedProfile* cpu, const TimeSplit& split);
// `slow_splice`, `core_growth`, `slow_module` and `build_chain`.
void find_slow_compilation(Evidence& evidence, Findings& findings);

inline Findings gc_findings(Evidence& evidence) {
  Findings findings;
  find_memory_faults(evidence, findings);
  find_collection_causes(evidence, findings);
  find_gc_tuning(evidence, findings);
  return findings;
}

inline std::string in_place(const std::optional<OwnCost>& place) {
  return place ? " in " + place->described() : "";
}

}  // namespace evtool::analysis
