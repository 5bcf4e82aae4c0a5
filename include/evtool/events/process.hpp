// The process, its capabilities and their sets.
#pragma once

#include "evtool/header.hpp"
#include "evtool/wire.hpp"

namespace evtool {

struct CapabilityField {
  CapNo capability;
  static constexpr void fields(auto& e, auto&& f) { f("capability", e.capability); }
};
struct CapsetCapFields {
  CapsetId capset;
  CapNo capability;
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("capability", e.capability);
  }
};
struct CapsetPidFields {
  CapsetId capset;
  u32 pid{};
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("pid", e.pid);
  }
};

struct Shutdown : NoFields {
  static constexpr EventInfo info{7, "shutdown"};
};
struct Startup {
  static constexpr EventInfo info{17, "startup", is_definition};
  u16 capabilities{};
  static constexpr void fields(auto& e, auto&& f) { f("capabilities", e.capabilities); }
};
struct CapsetCreate {
  static constexpr EventInfo info{25, "capset_create", is_definition};
  CapsetId capset;
  u16 capset_type{};
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("capset_type", e.capset_type);
  }
};
struct CapsetDelete {
  static constexpr EventInfo info{26, "capset_delete"};
  CapsetId capset;
  static constexpr void fields(auto& e, auto&& f) { f("capset", e.capset); }
};
struct CapsetAssignCap : CapsetCapFields {
  static constexpr EventInfo info{27, "capset_assign_cap", is_definition};
};
struct CapsetRemoveCap : CapsetCapFields {
  static constexpr EventInfo info{28, "capset_remove_cap"};
};
struct RtsIdentifier {
  static constexpr EventInfo info{29, "rts_identifier", is_definition};
  CapsetId capset;
  Text text;
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("text", e.text);
  }
};
struct ProgramArgs {
  static constexpr EventInfo info{30, "program_args", is_definition};
  CapsetId capset;
  List<CString, Count::rest> args;
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("args", e.args);
  }
};
struct ProgramEnv {
  static constexpr EventInfo info{31, "program_env", is_definition};
  CapsetId capset;
  List<CString, Count::rest> env;
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("env", e.env);
  }
};
struct OsProcessPid : CapsetPidFields {
  static constexpr EventInfo info{32, "osprocess_pid", is_definition};
};
struct OsProcessPpid : CapsetPidFields {
  static constexpr EventInfo info{33, "osprocess_ppid", is_definition};
};
struct WallClockTime {
  static constexpr EventInfo info{43, "wall_clock_time", is_definition};
  CapsetId capset;
  u64 seconds{};
  u32 nanoseconds{};
  static constexpr void fields(auto& e, auto&& f) {
    f("capset", e.capset);
    f("seconds", e.seconds);
    f("nanoseconds", e.nanoseconds);
  }
};
struct CapCreate : CapabilityField {
  static constexpr EventInfo info{45, "cap_create", is_definition};
};
struct CapDelete : CapabilityField {
  static constexpr EventInfo info{46, "cap_delete"};
};
struct CapDisable : CapabilityField {
  static constexpr EventInfo info{47, "cap_disable"};
};
struct CapEnable : CapabilityField {
  static constexpr EventInfo info{48, "cap_enable"};
};

using ProcessEvents =
    TypeList<Shutdown, Startup, CapsetCreate, CapsetDelete, CapsetAssignCap, CapsetRemoveCap,
             RtsIdentifier, ProgramArgs, ProgramEnv, OsProcessPid, OsProcessPpid, WallClockTime,
             CapCreate, CapDelete, CapDisable, CapEnable>;

}  // namespace evtool
