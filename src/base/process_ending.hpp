// How a process ended, in words.
#pragma once

#include <cstring>
#include <string>

namespace evtool {

inline std::string describe_ending(int exit_code, int signal) {
  if (signal == 0) return "exited with status " + std::to_string(exit_code);
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? std::string("killed by SIG") + name
                         : "killed by signal " + std::to_string(signal);
}

}  // namespace evtool
