// Which Haskell thread forked which, and when.
#pragma once

#include "query/per_cap.hpp"

namespace evtool::query {

struct Forks {
  struct Fork {
    u64 time_ns;
    u32 parent;
    u32 child;
  };

  void on(const RawEvent& raw, const RunThread& e) { running[raw.cap] = e.thread; }
  void on(const RawEvent& raw, const StopThread& /*e*/) { running[raw.cap] = 0; }
  void on(const RawEvent& raw, const CreateThread& e) {
    if (running[raw.cap] != 0) all.push_back({raw.time_ns, running[raw.cap], e.thread});
  }

  PerCap<u32> running;
  std::vector<Fork> all;  // In the order of the file.
};

}  // namespace evtool::query
