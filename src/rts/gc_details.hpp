// GCDetails in RtsAPI.h: what the runtime tells its GC hook about one collection.
#pragma once

#include <array>

#include "rts/layout.hpp"

namespace evtool::rts {

// Room for the struct in any known version. The hook copies it here without interpreting it.
using RawGcDetails = std::array<Word, 18>;

// Fills in `out`, which has the C struct's fields under the names that the log gives them.
template <class Details>
constexpr void read_gc_details(const RawGcDetails& raw, const RuntimeLayout& layout, bool threaded,
                               Details& out) {
  out.generation = static_cast<std::uint32_t>(raw[0]);
  out.threads = static_cast<std::uint32_t>(raw[0] >> 32);
  const Word fragmentation_at = layout.gc_details.block_fragmentation_bytes / word_size;
  if (fragmentation_at != 0) out.block_fragmentation_bytes = raw[fragmentation_at];
  std::size_t next = 1;
  for (Word* field :
       {&out.allocated_bytes, &out.live_bytes, &out.large_objects_bytes, &out.compact_bytes,
        &out.slop_bytes, &out.mem_in_use_bytes, &out.copied_bytes, &out.par_max_copied_bytes,
        &out.par_balanced_copied_bytes, &out.sync_elapsed_ns, &out.cpu_ns, &out.elapsed_ns,
        &out.nonmoving_sync_cpu_ns, &out.nonmoving_sync_elapsed_ns, &out.nonmoving_cpu_ns,
        &out.nonmoving_elapsed_ns}) {
    if (next == fragmentation_at) ++next;
    *field = raw[next++];
  }
  // Without threads there is no sync, and the runtime leaves a clock reading in this field.
  if (!threaded) out.sync_elapsed_ns = 0;
}

}  // namespace evtool::rts
