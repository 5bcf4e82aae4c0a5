// The perf events that signal one process's threads at each sample.
#pragma once

#include <map>

#include "record/perf/perf_event.hpp"
#include "record/perf/perf_ring.hpp"

namespace evtool::record {

class ThreadEvents {
 public:
  ThreadEvents(const SampledEvent& event, int signal);

  // `key` is any number for the thread. Returns false if the event is refused; errno says why.
  bool open(std::uint32_t key, pid_t thread, bool on);
  void close(std::uint32_t key);
  void set_sampling(bool on);
  // How often the kernel has suspended an event for firing too fast, since the last call.
  std::uint64_t take_throttles();

 private:
  struct Event {
    Fd fd;
    std::optional<PerfRing> ring;
  };

  std::vector<SampledEvent> kinds_;
  int signal_;
  bool may_be_throttled_;
  std::multimap<std::uint32_t, Event> events_;
  std::uint64_t throttles_ = 0;
};

}  // namespace evtool::record
