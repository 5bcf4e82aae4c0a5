// Follows a process and all its descendants through perf: their forks, execs, mappings and exits,
// and samples of the instruction pointer.
#pragma once

#include <vector>

#include "base/shared_memory.hpp"
#include "record/perf/perf_event.hpp"
#include "target/address_space.hpp"

namespace evtool::record {

struct TreeRecord {
  enum class What : std::uint8_t {
    sample,
    kernel_sample,
    map,
    exec,
    fork,
    new_thread,
    thread_exit
  };
  What what = What::sample;
  std::uint64_t time_ns = 0;
  pid_t pid = 0;
  pid_t other = 0;  // A sample's thread, or a fork's parent.
  std::uint64_t ip = 0;
  target::Region region = {};  // Its path also carries an exec's name.
};

class TreeWatch {
 public:
  // Throws Error if perf_event is refused. With `from_exec` it starts at the threads' next exec.
  TreeWatch(const SampledEvent& event, const std::vector<pid_t>& threads, bool from_exec,
            bool sampling);

  void set_sampling(bool on);
  // Empties the kernel's buffers.
  void collect();
  // The collected records up to `time_ns`, in time order.
  std::vector<TreeRecord> take_until(std::uint64_t time_ns);
  std::uint64_t take_lost() { return std::exchange(lost_, 0); }

 private:
  void open_cpu(const SampledEvent& event, const std::vector<pid_t>& threads, int cpu,
                bool from_exec);
  void read_ring(char* ring, std::size_t size);
  void parse(const perf_event_header& header, std::string_view body);

  std::vector<SharedMemory> rings_;
  std::vector<Fd> trackers_;
  std::vector<Fd> samplers_;
  std::vector<TreeRecord> pending_;
  std::size_t ring_pages_ = 64;
  std::uint64_t lost_ = 0;
  bool sampling_;
};

}  // namespace evtool::record
