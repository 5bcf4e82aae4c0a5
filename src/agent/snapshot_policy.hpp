// At which collections the heap is copied. The agent and a tracer decide it alike. No collection is
// ever forced: a copy is taken when one is asked for, and whenever live data reaches a new height.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace evtool::agent {

enum class SnapshotReason : std::uint8_t { none, major_peak, minor_peak, request };

// Shared between the recorder and whoever sees the collections.
struct SnapshotOrders {
  std::atomic<bool> is_requested;
  std::atomic<std::uint64_t>
      largest_heap_bytes;  // For which there is memory; 0 while none is wanted.
  std::atomic<bool> was_short_of_memory;
};

class SnapshotPolicy {
 public:
  SnapshotReason decide(SnapshotOrders& orders, std::uint64_t live_bytes, std::uint64_t heap_bytes,
                        bool is_major) {
    constexpr std::uint64_t least_step_bytes = 256 << 10;
    // A major collection costs far more than a copy, so a small rise is enough there.
    // After a minor collection all of the old generation counts as live, so that has a mark of its
    // own.
    const bool is_higher =
        is_major ? live_bytes > major_bytes_ + std::max(major_bytes_ / 100, least_step_bytes)
                 : live_bytes > any_bytes_ + std::max(any_bytes_ / 4, least_step_bytes);
    if (orders.largest_heap_bytes == 0 || !(is_higher || any_bytes_ == 0 || orders.is_requested))
      return SnapshotReason::none;
    if (heap_bytes > orders.largest_heap_bytes) {
      orders.was_short_of_memory = true;
      return SnapshotReason::none;
    }
    any_bytes_ = std::max(any_bytes_, live_bytes);
    if (is_major) major_bytes_ = std::max(major_bytes_, live_bytes);
    if (orders.is_requested.exchange(false)) return SnapshotReason::request;
    return is_major ? SnapshotReason::major_peak : SnapshotReason::minor_peak;
  }

 private:
  std::uint64_t major_bytes_ = 0;
  std::uint64_t any_bytes_ = 0;
};

}  // namespace evtool::agent
