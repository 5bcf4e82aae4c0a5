// Checks the layout table against the headers of an installed GHC. The tests compile it once for
// each way, and it passes if it compiles.
#include <cstddef>

#include "rts/config.hpp"
#include "rts/gc_details.hpp"
#include "rts/x86_64/stack_walker.hpp"

// GHC's headers define many macros, so they come last.
#include "DerivedConstants.h"
#include "Rts.h"

namespace ours = evtool::rts;

#ifdef PROFILING
constexpr bool profiled = true;
#else
constexpr bool profiled = false;
#endif

constexpr ours::Version version{__GLASGOW_HASKELL__ / 100, __GLASGOW_HASKELL__ % 100};
constexpr const ours::RuntimeLayout* found =
    ours::find_layout({version, ours::Way{.profiled = profiled}});
static_assert(found != nullptr, "this GHC has no row in rts/layout.hpp");
constexpr ours::RuntimeLayout layout = *found;

static_assert(layout.info_table_size == sizeof(StgInfoTable));
static_assert(offsetof(StgInfoTable, layout) + sizeof(ours::InfoTable) == sizeof(StgInfoTable));
static_assert(offsetof(StgInfoTable, type) - offsetof(StgInfoTable, layout) ==
              offsetof(ours::InfoTable, type));
static_assert(layout.capability.r == OFFSET_Capability_r);
static_assert(layout.capability.no == OFFSET_Capability_no);
static_assert(layout.registers.rCurrentTSO == offsetof(StgRegTable, rCurrentTSO));
static_assert(layout.tso.stackobj == offsetof(StgTSO, stackobj));
static_assert(layout.tso.id == offsetof(StgTSO, id));
static_assert(layout.tso.cap == offsetof(StgTSO, cap));
static_assert(layout.stack.stack_size == offsetof(StgStack, stack_size));
static_assert(layout.stack.sp == offsetof(StgStack, sp));
static_assert(layout.stack.stack == offsetof(StgStack, stack));
static_assert(layout.bco.bitmap == offsetof(StgBCO, bitmap));
static_assert(ours::StackChunk::reserved_words == RESERVED_STACK_WORDS);
static_assert(ours::x86_64::stg_run_frame == RESERVED_C_STACK_BYTES + STG_RUN_STACK_FRAME_SIZE);

static_assert(ours::first_constructor == CONSTR && ours::first_function == FUN &&
              ours::last_thunk == THUNK_SELECTOR && ours::tso == TSO && ours::stack == STACK);
static_assert(ours::ret_bco == RET_BCO && ours::ret_small == RET_SMALL &&
              ours::ret_big == RET_BIG && ours::ret_fun == RET_FUN &&
              ours::update_frame == UPDATE_FRAME && ours::catch_frame == CATCH_FRAME &&
              ours::underflow_frame == UNDERFLOW_FRAME && ours::stop_frame == STOP_FRAME &&
              ours::atomically_frame == ATOMICALLY_FRAME &&
              ours::catch_retry_frame == CATCH_RETRY_FRAME &&
              ours::catch_stm_frame == CATCH_STM_FRAME);
static_assert(N_CLOSURE_TYPES <= ours::annotation_frame + 1, "a new closure type may be a frame");

#define SAME_FIELD(type, field) \
  static_assert(offsetof(ours::type, field) == offsetof(::type, field))
SAME_FIELD(RtsConfig, rts_opts_enabled);
SAME_FIELD(RtsConfig, rts_opts_suggestions);
SAME_FIELD(RtsConfig, rts_opts);
SAME_FIELD(RtsConfig, rts_hs_main);
SAME_FIELD(RtsConfig, keep_cafs);
SAME_FIELD(RtsConfig, eventlog_writer);
SAME_FIELD(RtsConfig, gcDoneHook);
static_assert(offsetof(ours::RtsConfig, required_hooks) == offsetof(RtsConfig, defaultsHook));
static_assert(sizeof(ours::RtsConfig) == sizeof(RtsConfig));
SAME_FIELD(EventLogWriter, writeEventLog);
SAME_FIELD(EventLogWriter, flushEventLog);
SAME_FIELD(EventLogWriter, stopEventLogWriter);
static_assert(sizeof(ours::EventLogWriter) == sizeof(EventLogWriter));
static_assert(static_cast<int>(ours::OptionsLevel::ignore) == RtsOptsIgnore &&
              static_cast<int>(ours::OptionsLevel::ignore_all) == RtsOptsIgnoreAll &&
              static_cast<int>(ours::OptionsLevel::safe_only) == RtsOptsSafeOnly &&
              static_cast<int>(ours::OptionsLevel::all) == RtsOptsAll);

// Reading a struct in which each word holds its own offset tells where each field is taken from.
struct DetailsOffsets {
  ours::Word generation, threads, allocated_bytes, live_bytes, large_objects_bytes, compact_bytes,
      slop_bytes, mem_in_use_bytes, copied_bytes, par_max_copied_bytes, par_balanced_copied_bytes,
      sync_elapsed_ns, cpu_ns, elapsed_ns, nonmoving_sync_cpu_ns, nonmoving_sync_elapsed_ns,
      nonmoving_cpu_ns, nonmoving_elapsed_ns, block_fragmentation_bytes;
};
constexpr DetailsOffsets details = [] {
  ours::RawGcDetails raw{};
  for (std::size_t i = 0; i < raw.size(); ++i) raw[i] = i * ours::word_size;
  DetailsOffsets offsets{};
  ours::read_gc_details(raw, layout, true, offsets);
  return offsets;
}();
static_assert(layout.gc_details.size == sizeof(GCDetails));
static_assert(sizeof(ours::RawGcDetails) >= sizeof(GCDetails));

#define SAME_DETAIL(field) static_assert(details.field == offsetof(GCDetails, field))
SAME_DETAIL(allocated_bytes);
SAME_DETAIL(live_bytes);
SAME_DETAIL(large_objects_bytes);
SAME_DETAIL(compact_bytes);
SAME_DETAIL(slop_bytes);
SAME_DETAIL(mem_in_use_bytes);
SAME_DETAIL(copied_bytes);
SAME_DETAIL(par_max_copied_bytes);
SAME_DETAIL(par_balanced_copied_bytes);
SAME_DETAIL(sync_elapsed_ns);
SAME_DETAIL(cpu_ns);
SAME_DETAIL(elapsed_ns);
#if __GLASGOW_HASKELL__ >= 906
SAME_DETAIL(block_fragmentation_bytes);
#endif
static_assert(details.nonmoving_sync_cpu_ns == offsetof(GCDetails, nonmoving_gc_sync_cpu_ns));
static_assert(details.nonmoving_elapsed_ns == offsetof(GCDetails, nonmoving_gc_elapsed_ns));
