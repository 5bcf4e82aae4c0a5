// State for each capability, made on first use.
#pragma once

#include <vector>

#include "evtool/events.hpp"

namespace evtool::query {

template <class State>
class PerCap {
 public:
  State& operator[](u16 cap) {
    const std::size_t index = static_cast<u16>(cap + 1);  // `no_cap` wraps round to 0.
    if (index >= states_.size()) [[unlikely]]
      states_.resize(index + 1);
    return states_[index];
  }

  template <class Visit>
  void for_each(Visit&& visit) {
    for (std::size_t i = 0; i < states_.size(); ++i) visit(static_cast<u16>(i - 1), states_[i]);
  }

 private:
  std::vector<State> states_;
};

// Time during which at least one of several things, such as collectors, was under way. Feed it in
// time order.
class UnionClock {
 public:
  void start(u64 time_ns) {
    if (depth_++ == 0) since_ns_ = time_ns;
  }
  void end(u64 time_ns) {
    if (depth_ == 0) return;
    total_ns_ = at(time_ns);
    since_ns_ = time_ns;
    --depth_;
  }
  [[nodiscard]] u64 at(u64 time_ns) const {
    return total_ns_ + (depth_ > 0 && time_ns > since_ns_ ? time_ns - since_ns_ : 0);
  }

 private:
  u64 total_ns_ = 0;
  u64 since_ns_ = 0;
  u32 depth_ = 0;
};

}  // namespace evtool::query
