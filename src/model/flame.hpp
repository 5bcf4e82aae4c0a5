// A call tree cut down to what a page can hold, with its samples over time.
#pragma once

#include "model/profile.hpp"

namespace evtool::model {

struct Flame {
  // How a node's share of all samples compares with a baseline.
  struct Shift {
    double old_share = 0;
    double new_share = 0;
    bool is_real = false;  // Beyond sampling noise.
  };

  // `profile` must have its samples in `step_count` steps of `covered`.
  Flame(const Profile& profile, Interval covered, std::size_t step_count);

  Profile tree;  // A node for each call path.
  Interval extent;
  std::size_t steps;
  // Calls of a smaller size, as the measure gives it, are folded into one for each caller.
  std::uint64_t least_weight = 1;
  std::vector<Shift> shifts;  // By node; empty without a baseline.
  bool shifts_by_function = false;
};

inline constexpr std::string_view smaller_calls = "(smaller calls)";

}  // namespace evtool::model
