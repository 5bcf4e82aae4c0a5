// What every pass learns of a log without decoding it: for each process, how many events of each
// kind there are and when; and where in the file each short stretch of time begins.
#pragma once

#include <map>
#include <numeric>

#include "eventlog/layout.hpp"
#include "evtool/events.hpp"

namespace evtool {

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

  std::array<u64, event_infos.size()> by_kind{};
  u64 first_ns = ~u64{0};
  u64 last_ns = 0;
};

using Census = std::map<u32, EventCounts>;

// Consecutive whole events of one block. The last one starts within `stretch_bytes` of the first.
struct Stretch {
  u64 earliest_ns = 0;
  u64 offset = 0;
  const Layout* layout = nullptr;
  u32 size = 0;
  u32 process = 0;
  u16 cap = no_cap;
};
inline constexpr std::size_t stretch_bytes = std::size_t{32} << 10;

}  // namespace evtool
