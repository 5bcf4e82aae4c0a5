// The recorder's signals. They are blocked and read from a descriptor, so none can end it before
// the log is finished, and each is passed to the program unless it got its own.
#pragma once

#include <csignal>

#include "base/fd.hpp"

namespace evtool::record {

class Signals {
 public:
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  [[nodiscard]] const sigset_t& original_mask() const { return original_mask_; }
  [[nodiscard]] int descriptor() const { return fd_.get(); }

  void forward_to(pid_t program);
  // Handles all that are pending. Returns whether one asks to stop.
  bool handle();

 private:
  bool reached_whole_group(int signal);

  sigset_t original_mask_{};
  Fd fd_;
  pid_t program_ = 0;
  pid_t probe_ = 0;
  Fd probe_socket_;
};

}  // namespace evtool::record
