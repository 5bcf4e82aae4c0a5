// Garbage collection and the size of the heap.
#pragma once

#include <bit>

#include "evtool/events/process.hpp"
#include "evtool/header.hpp"
#include "evtool/wire.hpp"

namespace evtool {

struct HeapBytesFields {
  CapsetId capset;
  u64 bytes{};
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("bytes", e.bytes);
  }
};

struct GcStart : NoFields {
  static constexpr EventInfo info{9, "gc_start"};
};
// Backdated: it follows GC_STATS_GHC in the file but precedes it in time.
struct GcEnd : NoFields {
  static constexpr EventInfo info{10, "gc_end"};
};
struct RequestSeqGc : NoFields {
  static constexpr EventInfo info{11, "request_seq_gc"};
};
struct RequestParGc : NoFields {
  static constexpr EventInfo info{12, "request_par_gc"};
};
struct GcIdle : NoFields {
  static constexpr EventInfo info{20, "gc_idle"};
};
struct GcWork : NoFields {
  static constexpr EventInfo info{21, "gc_work"};
};
struct GcDone : NoFields {
  static constexpr EventInfo info{22, "gc_done"};
};
// The running total of the block's capability.
struct HeapAllocated : HeapBytesFields {
  static constexpr EventInfo info{49, "heap_allocated"};
};
struct HeapSize : HeapBytesFields {
  static constexpr EventInfo info{50, "heap_size"};
};
struct HeapLive : HeapBytesFields {
  static constexpr EventInfo info{51, "heap_live"};
};
struct HeapInfoGhc {
  static constexpr EventInfo info{52, "heap_info_ghc", is_definition};
  CapsetId capset;
  u16 generations{};
  u64 max_heap_bytes{};
  u64 alloc_area_bytes{};
  u64 megablock_bytes{};
  u64 block_bytes{};
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("generations", e.generations);
    f("max_heap_bytes", e.max_heap_bytes);
    f("alloc_area_bytes", e.alloc_area_bytes);
    f("megablock_bytes", e.megablock_bytes);
    f("block_bytes", e.block_bytes);
  }
};
struct GcStatsGhc {
  static constexpr EventInfo info{53, "gc_stats_ghc"};
  CapsetId capset;
  u16 generation{};
  u64 copied_bytes{};
  u64 slop_bytes{};
  u64 fragmentation_bytes{};
  u32 threads{};
  u64 par_max_copied_bytes{};
  u64 par_total_copied_bytes{};
  std::optional<u64> par_balanced_copied_bytes;
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("generation", e.generation);
    f("copied_bytes", e.copied_bytes);
    f("slop_bytes", e.slop_bytes);
    f("fragmentation_bytes", e.fragmentation_bytes);
    f("threads", e.threads);
    f("par_max_copied_bytes", e.par_max_copied_bytes);
    f("par_total_copied_bytes", e.par_total_copied_bytes);
    f("par_balanced_copied_bytes", e.par_balanced_copied_bytes);
  }
};
struct GcGlobalSync : NoFields {
  static constexpr EventInfo info{54, "gc_global_sync"};
};
struct MemReturn {
  static constexpr EventInfo info{90, "mem_return"};
  CapsetId capset;
  u32 current_megablocks{};
  u32 needed_megablocks{};
  u32 returned_megablocks{};
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("current_megablocks", e.current_megablocks);
    f("needed_megablocks", e.needed_megablocks);
    f("returned_megablocks", e.returned_megablocks);
  }
};
struct BlocksSize : HeapBytesFields {
  static constexpr EventInfo info{91, "blocks_size"};
};

struct ConcMarkBegin : NoFields {
  static constexpr EventInfo info{200, "conc_mark_begin"};
};
struct ConcMarkEnd {
  static constexpr EventInfo info{201, "conc_mark_end"};
  u32 marked_objects{};
  static constexpr void fields(auto& e, auto&& f) { f("marked_objects", e.marked_objects); }
};
struct ConcSyncBegin : NoFields {
  static constexpr EventInfo info{202, "conc_sync_begin"};
};
struct ConcSyncEnd : NoFields {
  static constexpr EventInfo info{203, "conc_sync_end"};
};
struct ConcSweepBegin : NoFields {
  static constexpr EventInfo info{204, "conc_sweep_begin"};
};
struct ConcSweepEnd : NoFields {
  static constexpr EventInfo info{205, "conc_sweep_end"};
};
struct ConcUpdRemSetFlush : CapabilityField {
  static constexpr EventInfo info{206, "conc_upd_rem_set_flush"};
};
struct NonmovingHeapCensus {
  static constexpr EventInfo info{207, "nonmoving_heap_census"};
  u16 block_bytes{};
  u32 active_segments{};
  u32 filled_segments{};
  u32 live_blocks{};
  static constexpr void fields(auto& e, auto&& f) {
    f("block_bytes", e.block_bytes);
    f("active_segments", e.active_segments);
    f("filled_segments", e.filled_segments);
    f("live_blocks", e.live_blocks);
  }
};
// GHC 8.10 to 9.6 store the block size as a one-byte logarithm.
struct NonmovingHeapCensusLog2 : NonmovingHeapCensus {
  static constexpr EventInfo info{207, "nonmoving_heap_census"};
  static constexpr u16 wire_size = 13;
  static bool applies(const Header& /*header*/, const EventType& type) {
    return type.size == wire_size;
  }
  void read(WireReader& in) {
    const auto log2 = in.get<u8>();
    if (log2 > 15) in.fail();
    block_bytes = static_cast<u16>(1U << (log2 & 15U));
    for (u32* count : {&active_segments, &filled_segments, &live_blocks}) in.read(*count);
  }
  void write(WireWriter& out) const {
    out.write(static_cast<u8>(std::countr_zero(block_bytes)));
    for (const u32 count : {active_segments, filled_segments, live_blocks}) out.write(count);
  }
};
struct NonmovingPrunedSegments {
  static constexpr EventInfo info{208, "nonmoving_pruned_segments"};
  u32 pruned_segments{};
  u32 free_segments{};
  static constexpr void fields(auto& e, auto&& f) {
    f("pruned_segments", e.pruned_segments);
    f("free_segments", e.free_segments);
  }
};

using GcEvents = TypeList<GcStart, GcEnd, RequestSeqGc, RequestParGc, GcIdle, GcWork, GcDone,
                          HeapAllocated, HeapSize, HeapLive, HeapInfoGhc, GcStatsGhc, GcGlobalSync,
                          MemReturn, BlocksSize, ConcMarkBegin, ConcMarkEnd, ConcSyncBegin,
                          ConcSyncEnd, ConcSweepBegin, ConcSweepEnd, ConcUpdRemSetFlush,
                          NonmovingHeapCensus, NonmovingHeapCensusLog2, NonmovingPrunedSegments>;

}  // namespace evtool
