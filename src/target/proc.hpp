// What /proc tells of a process. Each answer is empty if the process has gone.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace evtool::target {

std::string read_proc(pid_t pid, std::string_view name);
std::string executable_of(pid_t pid);
std::string name_of(pid_t pid);
std::vector<std::string> arguments_of(pid_t pid);
std::vector<pid_t> threads_of(pid_t pid);
bool has_thread(pid_t pid, pid_t thread);
// True also for a process that waits to be reaped.
bool has_ended(pid_t pid);

}  // namespace evtool::target
