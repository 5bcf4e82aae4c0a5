// Takes wall-clock samples of one process, on a thread of its own. It never stops the process.
#pragma once

#include <condition_variable>
#include <thread>

#include "base/mailbox.hpp"
#include "inspect/wall_snapshots.hpp"
#include "record/process/process_writers.hpp"

namespace evtool::record {

class WallSampler {
 public:
  WallSampler(pid_t pid, u64 period_ns, bool is_on);

  void set_sampling(bool on) { is_on_ = on; }
  // Without `writes_samples`, it only counts the threads.
  void read(ProcessWriters& out, bool writes_samples);

 private:
  struct Snapshot {
    u64 time_ns;
    u64 elapsed_ns;
    std::vector<inspect::SampledThread> threads;
  };

  void run(const std::stop_token& stop);

  target::LiveProcess source_;
  u64 period_ns_;
  std::atomic<bool> is_on_;
  Mailbox<Snapshot> snapshots_;
  Mailbox<std::string> failures_;
  std::jthread thread_;
};

}  // namespace evtool::record
