// The recorder's signals. They are blocked and read from a descriptor, so none can end it before
// the log is finished, and each is passed to the program unless it got its own.
#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <optional>

#include "record/launch/group_helper.hpp"

namespace evtool::record {

class Signals {
 public:
  // Without a program of its own, the recorder takes part in job control as any process does.
  explicit Signals(bool has_program);

  [[nodiscard]] const sigset_t& original_mask() const { return original_mask_; }
  [[nodiscard]] int descriptor() const { return fd_.get(); }

  void forward_to(pid_t program);
  void stop_forwarding() { program_ = 0; }
  // Handles all that are pending. Returns whether one of them would have ended a process.
  bool handle();
  // Stops the recorder as the program was stopped, so that the shell sees the job stop.
  void stop_like_program(int signal);

 private:
  void forward(const signalfd_siginfo& info);

  sigset_t original_mask_{};
  Fd fd_;
  pid_t program_ = 0;
  std::optional<GroupHelper> helper_;
};

}  // namespace evtool::record
