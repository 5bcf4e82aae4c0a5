// An idle process in the recorder's process group, which does two things that the recorder cannot.
//
// Nothing in a signal says whether it was sent to one process or to its group, and a second copy
// can kill a program that was shutting down. So the helper is asked whether it got the signal too.
//
// The recorder stops when the program does. If the program alone is then continued or killed, the
// helper continues the recorder.
#pragma once

#include <sys/types.h>

#include "base/fd.hpp"

namespace evtool::record {

class GroupHelper {
 public:
  // The caller must have blocked every signal that it will ask about.
  explicit GroupHelper(pid_t program);
  GroupHelper(const GroupHelper&) = delete;
  GroupHelper& operator=(const GroupHelper&) = delete;
  ~GroupHelper();

  [[nodiscard]] pid_t pid() const { return pid_; }
  bool also_got(int signal);
  // Call it just before the recorder stops itself.
  void watch_stopped_program();

 private:
  Fd socket_;
  pid_t pid_ = 0;
};

}  // namespace evtool::record
