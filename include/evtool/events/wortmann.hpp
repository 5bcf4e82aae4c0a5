// Events of Peter Wortmann's profiling branches of GHC (2012 to 2014). Their ids were later given
// to the non-moving collector, so the header decides which is meant.
#pragma once

#include "evtool/header.hpp"
#include "evtool/wire.hpp"

namespace evtool {

struct WortmannEvent {
  static bool applies(const Header& header, const EventType& /*type*/) {
    const EventType* first = header.find(200);
    return first != nullptr && first->size == variable_size;
  }
};

// File order matters: a procedure belongs to the last module, and the rest to the last procedure.
struct DebugModule : WortmannEvent {
  static constexpr EventInfo info{200, "debug_module", is_definition};
  CString package;
  CString file;
  static constexpr void fields(auto& e, auto&& f) {
    f("package", e.package);
    f("file", e.file);
  }
};
struct DebugProcedure : WortmannEvent {
  static constexpr EventInfo info{201, "debug_procedure", is_definition};
  u16 procedure{};
  u16 parent{};
  CString label;
  static constexpr void fields(auto& e, auto&& f) {
    f("procedure", e.procedure);
    f("parent", e.parent);
    f("label", e.label);
  }
};
struct DebugSource : WortmannEvent {
  static constexpr EventInfo info{202, "debug_source", is_definition};
  u16 line{};
  u16 column{};
  u16 end_line{};
  u16 end_column{};
  CString file;
  CString name;
  static constexpr void fields(auto& e, auto&& f) {
    f("line", e.line);
    f("column", e.column);
    f("end_line", e.end_line);
    f("end_column", e.end_column);
    f("file", e.file);
    f("name", e.name);
  }
};
// What follows the binder differs between the branches.
struct DebugCore : WortmannEvent {
  static constexpr EventInfo info{203, "debug_core", is_definition};
  CString binder;
  Bytes core;
  static constexpr void fields(auto& e, auto&& f) {
    f("binder", e.binder);
    f("core", e.core);
  }
};
struct DebugPtrRange : WortmannEvent {
  static constexpr EventInfo info{204, "debug_ptr_range", is_definition};
  Address low;
  Address high;
  static constexpr void fields(auto& e, auto&& f) {
    f("low", e.low);
    f("high", e.high);
  }
};

// Delta-coded addresses with weights. They have no times of their own and no stacks.
struct DebugSamples {
  static constexpr EventInfo info{205, "debug_samples"};
  CapNo capability;
  u8 sample_kind{};
  u8 sample_source{};
  List<Address, Count::rest> addresses;
  List<u64, Count::rest> weights;
  static constexpr void fields(auto& e, auto&& f) {
    f("capability", e.capability);
    f("sample_kind", e.sample_kind);
    f("sample_source", e.sample_source);
    f("addresses", e.addresses);
    f("weights", e.weights);
  }
  static bool applies(const Header& header, const EventType& type) {
    return WortmannEvent::applies(header, type) && !type.description.starts_with("Instruction");
  }
  void read(WireReader& in);
  void write(WireWriter& out) const;
};
// The first branch wrote plain addresses.
struct InstrPtrSample {
  static constexpr EventInfo info{205, "instr_ptr_sample"};
  CapNo capability;
  u16 sample_kind{};
  List<Address, Count::rest> addresses;
  static constexpr void fields(auto& e, auto&& f) {
    f("capability", e.capability);
    f("sample_kind", e.sample_kind);
    f("addresses", e.addresses);
  }
  static bool applies(const Header& header, const EventType& type) {
    return WortmannEvent::applies(header, type) && type.description.starts_with("Instruction");
  }
};

using WortmannEvents = TypeList<DebugModule, DebugProcedure, DebugSource, DebugCore, DebugPtrRange,
                                DebugSamples, InstrPtrSample>;

}  // namespace evtool
