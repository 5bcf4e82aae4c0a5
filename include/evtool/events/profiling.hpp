// Heap censuses, cost centres, info-table provenance and ticky counters.
#pragma once

#include "evtool/header.hpp"
#include "evtool/wire.hpp"

namespace evtool {

using Breakdown = Number<u32, Role::breakdown>;
using CostCentreStack = List<u32, Count::one_byte>;  // Innermost first, without MAIN.
struct EraField {
  u64 era{};
  static constexpr void fields(auto& e, auto&& f) { f("era", e.era); }
};

struct HeapProfBegin {
  static constexpr EventInfo info{160, "heap_prof_begin", is_definition};
  u8 profile{};
  u64 period_ns{};
  Breakdown breakdown;
  CString module_filter;
  CString closure_filter;
  CString type_filter;
  CString cost_centre_filter;
  CString cost_centre_stack_filter;
  CString retainer_filter;
  CString biography_filter;
  static constexpr void fields(auto& e, auto&& f) {
    f("profile", e.profile);
    f("period_ns", e.period_ns);
    f("breakdown", e.breakdown);
    f("module_filter", e.module_filter);
    f("closure_filter", e.closure_filter);
    f("type_filter", e.type_filter);
    f("cost_centre_filter", e.cost_centre_filter);
    f("cost_centre_stack_filter", e.cost_centre_stack_filter);
    f("retainer_filter", e.retainer_filter);
    f("biography_filter", e.biography_filter);
  }
};
struct HeapProfCostCentre {
  static constexpr EventInfo info{161, "heap_prof_cost_centre", is_definition};
  u32 cost_centre{};
  CString label;
  CString module;
  CString location;
  u8 flags{};
  static constexpr void fields(auto& e, auto&& f) {
    f("cost_centre", e.cost_centre);
    f("label", e.label);
    f("module", e.module);
    f("location", e.location);
    f("flags", e.flags);
  }
};
struct HeapProfSampleBegin : EraField {
  static constexpr EventInfo info{162, "heap_prof_sample_begin"};
};
struct HeapProfSampleCostCentre {
  static constexpr EventInfo info{163, "heap_prof_sample_cost_centre"};
  u8 profile{};
  u64 bytes{};
  CostCentreStack stack;
  static constexpr void fields(auto& e, auto&& f) {
    f("profile", e.profile);
    f("bytes", e.bytes);
    f("stack", e.stack);
  }
};
struct HeapProfSampleString {
  static constexpr EventInfo info{164, "heap_prof_sample_string"};
  u8 profile{};
  u64 bytes{};
  CString label;
  static constexpr void fields(auto& e, auto&& f) {
    f("profile", e.profile);
    f("bytes", e.bytes);
    f("label", e.label);
  }
};
struct HeapProfSampleEnd : EraField {
  static constexpr EventInfo info{165, "heap_prof_sample_end"};
};
// Written at exit; the census was taken at `sample_time_ns`.
struct HeapBioProfSampleBegin {
  static constexpr EventInfo info{166, "heap_bio_prof_sample_begin"};
  u64 era{};
  Number<u64, Role::timestamp> sample_time_ns;
  static constexpr void fields(auto& e, auto&& f) {
    f("era", e.era);
    f("sample_time_ns", e.sample_time_ns);
  }
};
struct ProfSampleCostCentre {
  static constexpr EventInfo info{167, "prof_sample_cost_centre"};
  Number<u32, Role::cap> capability;
  u64 tick{};
  CostCentreStack stack;
  static constexpr void fields(auto& e, auto&& f) {
    f("capability", e.capability);
    f("tick", e.tick);
    f("stack", e.stack);
  }
};
struct ProfBegin {
  static constexpr EventInfo info{168, "prof_begin", is_definition};
  u64 tick_ns{};
  static constexpr void fields(auto& e, auto&& f) { f("tick_ns", e.tick_ns); }
};
// `info_table` is the start of the table: 16 bytes (32 if profiled) before the code.
struct Ipe {
  static constexpr EventInfo info{169, "ipe", is_definition};
  Address info_table;
  CString table_name;
  CString closure_type;
  CString type_name;
  CString label;
  CString module;
  CString location;
  static constexpr void fields(auto& e, auto&& f) {
    f("info_table", e.info_table);
    f("table_name", e.table_name);
    f("closure_type", e.closure_type);
    f("type_name", e.type_name);
    f("label", e.label);
    f("module", e.module);
    f("location", e.location);
  }
};

struct TickyCounterDef {
  static constexpr EventInfo info{210, "ticky_counter_def", is_definition};
  u64 counter{};
  u16 arity{};
  CString kinds;
  CString name;
  std::optional<Address> info_table;
  std::optional<CString> json;
  static constexpr void fields(auto& e, auto&& f) {
    f("counter", e.counter);
    f("arity", e.arity);
    f("kinds", e.kinds);
    f("name", e.name);
    f("info_table", e.info_table);
    f("json", e.json);
  }
};
// The change since the last sample.
struct TickyCounterSample {
  static constexpr EventInfo info{211, "ticky_counter_sample"};
  u64 counter{};
  u64 entries{};
  u64 allocs{};
  u64 allocd{};
  static constexpr void fields(auto& e, auto&& f) {
    f("counter", e.counter);
    f("entries", e.entries);
    f("allocs", e.allocs);
    f("allocd", e.allocd);
  }
};
struct TickyCounterBeginSample : NoFields {
  static constexpr EventInfo info{212, "ticky_counter_begin_sample"};
};

using ProfilingEvents =
    TypeList<HeapProfBegin, HeapProfCostCentre, HeapProfSampleBegin, HeapProfSampleCostCentre,
             HeapProfSampleString, HeapProfSampleEnd, HeapBioProfSampleBegin, ProfSampleCostCentre,
             ProfBegin, Ipe, TickyCounterDef, TickyCounterSample, TickyCounterBeginSample>;

}  // namespace evtool
