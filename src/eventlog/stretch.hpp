// The unit in which a log is loaded for sorting.
#pragma once

#include "eventlog/layout.hpp"

namespace evtool {

// Consecutive whole events of one block. The last one starts within `stretch_bytes` of the first.
struct Stretch {
  u64 earliest_ns = 0;
  u64 offset = 0;
  const EventLayout* layout = nullptr;
  u32 size = 0;
  u32 process = 0;
  u16 cap = no_cap;
};
inline constexpr std::size_t stretch_bytes = std::size_t{32} << 10;

}  // namespace evtool
