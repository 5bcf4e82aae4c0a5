// The heap snapshots of a recording, with their kinds of object named for people.
#pragma once

#include <map>

#include "evtool/events/recording.hpp"
#include "query/log.hpp"
#include "query/scan_result.hpp"

namespace evtool::analysis {

struct NamedKind {
  u8 role = heap_role::object;
  u8 closure_type = 0;
  std::string name;  // Such as `Main.Session` or `thunk in Main.note`.
  std::string band;  // As `+RTS -hT` has it.
  std::string function;
  std::string module;
  std::string file;
  u32 line = 0;
  u64 objects = 0;
  u64 bytes = 0;
  u64 waste_bytes = 0;

  [[nodiscard]] std::string place() const;
  // With its place, if that is known.
  [[nodiscard]] std::string described() const;
};

// From its role, closure type, band and function.
std::string name_for_people(const NamedKind& kind);

struct LoggedSnapshot {
  [[nodiscard]] const NamedKind& kind_of(u32 group) const;
  // From the root's child down to `group`.
  [[nodiscard]] std::vector<u32> path_to(u32 group) const;
  [[nodiscard]] u64 unevaluated_bytes() const;
  // What unevaluated thunks keep alive, themselves included.
  [[nodiscard]] u64 held_by_thunks_bytes() const;
  [[nodiscard]] u64 waste_bytes() const;
  // The deepest group that still holds most of what the largest root does.
  [[nodiscard]] u32 main_holder() const;

  u64 time_ns = 0;
  HeapSnapshot head;
  std::map<u32, NamedKind> kinds;
  std::vector<HeapGroup> groups;  // Never empty. A parent comes before its children.
};

struct LoggedSnapshots {
  // The one with the most live data. There must be one.
  [[nodiscard]] std::size_t largest() const;

  std::vector<LoggedSnapshot> all;  // In order of time.
  query::ScanResult scanned;
};

LoggedSnapshots read_snapshots(query::Log& log);

}  // namespace evtool::analysis
