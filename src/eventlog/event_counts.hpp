// What every scan learns of a log without decoding it: for each process, how many events of each
// kind there are, and when.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "evtool/raw_event.hpp"

namespace evtool {

// Above every kind, as events.cpp checks. It spares this header the declarations of all events.
inline constexpr std::size_t kind_limit = 160;

struct EventCounts {
  void add(const RawEvent& event) {
    ++by_kind[event.kind];
    first_ns = std::min(first_ns, event.time_ns);
    last_ns = std::max(last_ns, event.time_ns);
  }
  void add(const EventCounts& other) {
    for (std::size_t kind = 0; kind < by_kind.size(); ++kind) by_kind[kind] += other.by_kind[kind];
    first_ns = std::min(first_ns, other.first_ns);
    last_ns = std::max(last_ns, other.last_ns);
  }
  [[nodiscard]] u64 total() const {
    return std::accumulate(by_kind.begin(), by_kind.end(), u64{0});
  }

  std::array<u64, kind_limit> by_kind{};
  u64 first_ns = ~u64{0};
  u64 last_ns = 0;
};

using CountsByProcess = std::map<u32, EventCounts>;

}  // namespace evtool
