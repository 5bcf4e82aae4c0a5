// This process's memory as the stack walker sees it: it reads only pages that it has found mapped.
#pragma once

#include <algorithm>
#include <cstring>

#include "agent/protocol.hpp"
#include "rts/config.hpp"
#include "rts/memory.hpp"

namespace evtool::agent {

struct Segment {
  uint64_t low = 0;
  uint64_t high = 0;
  bool executable = false;
  bool writable = false;
  uint64_t zeroed_from = 0;  // Where its .bss begins.
  uint64_t module = 0;       // The same for all segments of one file.

  // Where the search for the runtime's variables begins.
  [[nodiscard]] uint64_t variables_from() const {
    return std::max(zeroed_from, high - std::min(high, rts::variables_reach));
  }
  [[nodiscard]] bool holds(uint64_t address) const { return address - low < high - low; }
};

// Notes the segments loaded now. Call it before any thread is sampled.
void note_segments();
// Null if `address` is in none of them.
const Segment* find_segment(uint64_t address);
// The writable segment that ends the file of `address`, or null.
const Segment* data_segment_of(uint64_t address);

// Whether the segments are certain to be still mapped, which is until a library is unloaded.
bool are_segments_mapped();
void note_unloading();

// For the runtime's own structures, at moments when they are known to be sound.
struct TrustedMemory {
  static bool read(uint64_t address, uint64_t& value) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    return true;
  }
  static bool is_code(uint64_t /*address*/) { return false; }
  static bool may_be_code(uint64_t /*address*/) { return false; }
};

// Make one for each sample: what it learns of other pages may not last.
class OwnMemory {
 public:
  bool read(uint64_t address, uint64_t& value) {
    const uint64_t last = address + sizeof value - 1;
    const bool in_code = trusts_segments_ && code_.holds(address) && code_.holds(last);
    if (!in_code && (!is_readable(address) || !is_readable(last))) return false;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    return true;
  }

  bool is_code(uint64_t address) {
    if (code_.holds(address)) return true;
    const Segment* segment = find_segment(address);
    if (segment == nullptr || !segment->executable) return false;
    code_ = *segment;
    return true;
  }

  bool may_be_code(uint64_t address) {
    return is_code(address) || (!rts::is_in_heap_range(address) &&
                                find_segment(address) == nullptr && is_readable(address));
  }

 private:
  static constexpr uint64_t page_size = 4096;

  bool is_readable(uint64_t address) {
    const uint64_t page = address / page_size;
    return (trusts_segments_ && code_.holds(address)) ||
           (page != 0 && pages_[page % pages_.size()] == page) || probe(address);
  }
  bool probe(uint64_t address);

  bool trusts_segments_ = are_segments_mapped();
  Segment code_;
  std::array<uint64_t, 32> pages_{};
};

}  // namespace evtool::agent
