#include "agent/rts_config.hpp"

#include <algorithm>

#include "agent/link.hpp"
#include "agent/own_memory.hpp"

namespace evtool::agent {
namespace {

constexpr uint64_t word = sizeof(uint64_t);

// The only object in the .bss of the RTS's file that fits. The RTS is linked last, so a large
// .bss is searched only near its end.
template <class T, class Fits>
T* find_only(uint64_t caller, Fits fits) {
  constexpr uint64_t reach = 4 << 20;
  const Segment* data = data_segment_of(caller);
  if (data == nullptr) return nullptr;
  T* found = nullptr;
  const uint64_t from = std::max(data->zeroed_from, data->high - std::min(data->high, reach));
  for (uint64_t at = (from + word - 1) / word * word; at + sizeof(T) <= data->high; at += word) {
    auto* candidate = reinterpret_cast<T*>(at);  // NOLINT(performance-no-int-to-ptr)
    if (!fits(*candidate)) continue;
    if (found != nullptr) return nullptr;
    found = candidate;
  }
  return found;
}

// The RTS has just copied its by-value argument into the variable, so the stack has a twin.
bool has_twin_on_stack(const RtsConfig& config, OwnMemory& memory) {
  constexpr uint64_t reach = 16 << 10;
  const auto start = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  uint64_t value = 0;
  std::size_t matched = 0;
  for (uint64_t at = start; at - start < reach && memory.read(at, value); at += word) {
    matched = value == config.required_hooks[matched] ? matched + 1
              : value == config.required_hooks[0]     ? 1
                                                      : 0;
    if (matched == config.required_hooks.size()) return true;
  }
  return false;
}

}  // namespace

RtsConfig* find_rts_config(uint64_t caller) {
  OwnMemory memory;
  const auto is_code = [&](uint64_t address) { return memory.is_code(address); };
  return find_only<RtsConfig>(caller, [&](const RtsConfig& c) {
    return c.required_hooks[0] != 0 && c.level <= OptionsLevel::all && c.suggestions <= 1 &&
           c.hs_main <= 1 && c.keep_cafs <= 1 &&
           std::all_of(c.required_hooks.begin(), c.required_hooks.end(), is_code) &&
           (c.gc_done_hook == nullptr || is_code(reinterpret_cast<uint64_t>(c.gc_done_hook))) &&
           std::all_of(c.sync_hooks.begin(), c.sync_hooks.end(), is_code) &&
           has_twin_on_stack(c, memory);
  });
}

const uint64_t* find_time_origin(uint64_t caller, uint64_t not_before_ns) {
  const uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
  return find_only<const uint64_t>(
      caller, [&](uint64_t value) { return value >= not_before_ns && value <= now_ns; });
}

}  // namespace evtool::agent
