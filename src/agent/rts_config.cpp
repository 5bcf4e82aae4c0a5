#include "agent/rts_config.hpp"

#include <algorithm>

#include "agent/link.hpp"
#include "agent/own_memory.hpp"

namespace evtool::agent {
namespace {

constexpr uint64_t word = rts::word_size;

// The only object in the .bss of the RTS's file that fits.
template <class T, class Fits>
T* find_only(uint64_t caller, Fits fits) {
  const Segment* data = data_segment_of(caller);
  if (data == nullptr) return nullptr;
  T* found = nullptr;
  const uint64_t from = data->variables_from();
  for (uint64_t at = (from + word - 1) / word * word; at + sizeof(T) <= data->high; at += word) {
    auto* candidate = reinterpret_cast<T*>(at);  // NOLINT(performance-no-int-to-ptr)
    if (!fits(*candidate)) continue;
    if (found != nullptr) return nullptr;
    found = candidate;
  }
  return found;
}

}  // namespace

rts::RtsConfig* find_rts_config(uint64_t caller) {
  OwnMemory memory;
  const auto stack_pointer = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  return find_only<rts::RtsConfig>(caller, [&](const rts::RtsConfig& config) {
    return rts::looks_like_config(memory, config) &&
           rts::has_copy_on_stack(memory, config, stack_pointer);
  });
}

const uint64_t* find_time_origin(uint64_t caller, uint64_t not_before_ns) {
  const uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
  return find_only<const uint64_t>(
      caller, [&](uint64_t value) { return value >= not_before_ns && value <= now_ns; });
}

}  // namespace evtool::agent
