// Where the wall time of a run went.
#pragma once

#include "analysis/findings/evidence.hpp"

namespace evtool::analysis {

// A process that used less CPU time than this share of its run was mostly waiting.
inline bool is_mostly_waiting(u64 busy_ns, u64 elapsed_ns) {
  return elapsed_ns >= 300'000'000 && ratio(busy_ns, elapsed_ns) <= 0.3;
}

// The known parts add up to the whole.
struct TimeSplit {
  explicit TimeSplit(Evidence& evidence);

  void add(const TimeSplit& other);

  u64 elapsed_ns = 0;
  std::optional<u64> gc_ns;  // With the waits for collections to begin.
  std::optional<u64> running_ns;
  std::optional<u64> waiting_ns;
  std::optional<u64> own_ns;  // The part of `running_ns` in the user's own code.
};

}  // namespace evtool::analysis
