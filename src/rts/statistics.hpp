// RTSStats in RtsAPI.h: the runtime's running totals, and the details of its latest collection. It
// keeps the counts and bytes whatever its flags, and the times only if it is asked for statistics.
#pragma once

#include <optional>

#include "rts/gc_details.hpp"
#include "rts/generations.hpp"

namespace evtool::rts {

namespace stats {
inline constexpr Word gcs = 0, major_gcs = 4, allocated_bytes = 8, max_live_bytes = 16,
                      max_mem_in_use_bytes = 48, gc = 160;
// In GCDetails.
inline constexpr Word gc_allocated = 8, gc_live = 16, gc_mem_in_use = 48;
}  // namespace stats

// What the latest collection found newly allocated. At exit, a runtime that is to print statistics
// replaces it with what has been allocated since.
Word allocated_since_collection(Memory auto& memory, Word statistics) {
  return load(memory, statistics + stats::gc + stats::gc_allocated);
}

// The non-moving collector's slop can underflow.
constexpr std::optional<std::uint64_t> plausible_slop(std::uint64_t bytes) {
  return bytes < (std::uint64_t{1} << 62) ? std::optional(bytes) : std::nullopt;
}

struct HeapSizes {
  Word live_bytes;
  Word heap_bytes;
};

HeapSizes latest_heap_sizes(Memory auto& memory, Word statistics) {
  return {load(memory, statistics + stats::gc + stats::gc_live),
          load(memory, statistics + stats::gc + stats::gc_mem_in_use)};
}

// The GC hook is given the details that lie inside the struct.
constexpr Word statistics_around(Word details) { return details - stats::gc; }

RawGcDetails read_latest_collection(Memory auto& memory, Word statistics) {
  RawGcDetails raw{};
  for (Word i = 0; i < raw.size(); ++i)
    raw[i] = load(memory, statistics + stats::gc + i * word_size);
  return raw;
}

// Whether the struct lies at `address`. It has no shape before the first collection has ended. The
// generations count a collection a little before it does, and `counted` is their count.
bool looks_like_statistics(Memory auto& memory, Word address, const Generations& generations,
                           std::uint32_t counted) {
  const std::uint32_t all = load_u32(memory, address + stats::gcs);
  if (all == 0 || counted - all > 1) return false;
  const Word latest = address + stats::gc;
  const Word peak = load(memory, address + stats::max_mem_in_use_bytes);
  const Word in_use = load(memory, latest + stats::gc_mem_in_use);
  const std::uint32_t majors = generations.collections(memory, generations.oldest());
  return majors - load_u32(memory, address + stats::major_gcs) <= 1 && in_use != 0 &&
         in_use <= peak && in_use % megablock_size == 0 && peak % megablock_size == 0 &&
         load_u32(memory, latest) < generations.count &&
         load(memory, latest + stats::gc_allocated) <=
             load(memory, address + stats::allocated_bytes);
}

}  // namespace evtool::rts
