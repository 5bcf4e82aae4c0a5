// Ends a recording's file and begins the next, so that each can be read alone. Sampling is on only
// while the user wants it and a file is open.
#pragma once

#include "record/context.hpp"
#include "record/process/process_tree.hpp"

namespace evtool::record {

class Rotation {
 public:
  Rotation(Context& context, ProcessTree& processes)
      : context_(context),
        log_(context.log),
        processes_(processes),
        is_switched_on_(!context.options.paused) {}

  [[nodiscard]] bool is_due(u64 now) const;
  // The next file takes what arrives while this one is named.
  void rotate();
  void rotate_and_wait();
  void close_last_file();

  [[nodiscard]] bool is_switched_on() const { return is_switched_on_; }
  void switch_sampling(bool on);
  // Each file opens with the state of sampling at its start.
  void state_sampling_once();
  // Writes all that has arrived. `stops_sampling` settles how much CPU time has no samples, as no
  // more of them will come.
  void catch_up(bool stops_sampling);

 private:
  void update_sampling();
  void await_closed_file();
  void begin_closing(bool is_last, u64 end_ns);

  Context& context_;
  LogSeries& log_;
  ProcessTree& processes_;
  bool is_switched_on_;
  u64 rotated_ns_ = 0;
  u64 opening_bytes_ = 0;
  u64 stated_cpu_ns_ = 0;
  u32 stated_in_file_ = 0;
};

}  // namespace evtool::record
