// Reads the last thread dump of a log.
#pragma once

#include "eventlog/frame_table.hpp"
#include "query/log.hpp"
#include "query/scan_result.hpp"

namespace evtool::analysis {

struct LoggedThread {
  u32 id;
  u8 activity;
  u8 stack_state;
  u32 stack;
  u32 waits_for;
  std::string label;
  std::string blocked_on;
};

struct LoggedDump {
  // Null if it has no such thread.
  [[nodiscard]] const LoggedThread* find(u32 id) const;
  // Each cycle of threads that wait for one another, from its lowest id on.
  [[nodiscard]] std::vector<std::vector<const LoggedThread*>> deadlocks() const;

  bool exists = false;
  u32 process = 0;
  u64 time_ns = 0;
  u64 stated_threads = 0;
  std::string reason;
  std::vector<LoggedThread> threads;  // In order of id.
  std::vector<u32> other_processes;   // That have a dump too.
  FrameTable frames;
  query::ScanResult scanned;
};

// Of several processes it takes the youngest, as the others usually wait for that.
LoggedDump read_dump(query::Log& log);

}  // namespace evtool::analysis
