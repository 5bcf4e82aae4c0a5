// A hardware watchpoint on one thread's writes to one word. It writes nothing into the process.
#pragma once

#include <optional>

#include "record/perf/perf_event.hpp"
#include "record/perf/perf_ring.hpp"

namespace evtool::record {

// `size` is 4 or 8. Unless `signal` is 0, each write sends it to the thread. It starts disabled,
// and is invalid if refused; errno says why.
Fd open_write_event(pid_t thread, std::uint64_t address, std::uint64_t size, int signal);

// One that is enabled, and keeps the times of the writes.
class Watchpoint {
 public:
  static std::optional<Watchpoint> open(pid_t thread, std::uint64_t address, std::uint64_t size,
                                        int signal);

  [[nodiscard]] int descriptor() const { return event_.get(); }
  // Appends the times of the writes since the last call, on the clock of no time namespace.
  void take_times(std::vector<std::uint64_t>& times);

 private:
  Fd event_;
  std::optional<PerfRing> ring_;
};

}  // namespace evtool::record
