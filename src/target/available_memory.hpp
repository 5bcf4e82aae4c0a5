// How much more memory a process could take.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace evtool::target {

// By the machine and by its control groups.
std::uint64_t available_memory_of(pid_t pid);

// The least that is left in these control groups and those above them, of version 1 or 2. `groups`
// is the text of /proc/PID/cgroup, and `mount` is the folder of all groups.
std::uint64_t available_in_control_groups(std::string_view groups, const std::string& mount);

}  // namespace evtool::target
