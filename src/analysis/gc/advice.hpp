// What to change. Each rule has a test that follows it on a real program.
#pragma once

#include "analysis/gc/summary.hpp"

namespace evtool::analysis {

// Below this share of the run, tuning the collector gains next to nothing.
inline constexpr double notable_gc_share = 0.10;

struct Advice {
  std::string rule;
  std::string flag;
  std::string evidence;
  std::string action;
  u64 memory_cost_bytes = 0;  // An estimate of the most that it adds.
};

std::vector<Advice> advise(const GcCollector& run, const GcSummary& summary);

}  // namespace evtool::analysis
