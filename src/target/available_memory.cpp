#include "target/available_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "target/proc.hpp"

namespace evtool::target {
namespace {

// The number after `label` at the start of a line of the file.
std::optional<std::uint64_t> labelled_number(const std::string& path, std::string_view label) {
  if (access(path.c_str(), R_OK) != 0) return std::nullopt;
  const std::string text = read_file(path, 1 << 16);
  for (std::string_view line : split(text, '\n')) {
    if (!strip_prefix(line, label)) continue;
    line = trim(line);
    return parse_integer<std::uint64_t>(line.substr(0, line.find(' ')));
  }
  return std::nullopt;
}

struct GroupVersion {
  std::string_view controller;  // As /proc/PID/cgroup names it.
  const char* folder;
  const char* limit_file;
  // Of the memory that is not cached files, which count as used although the kernel can drop them.
  const char* used_label;
};
constexpr std::array<GroupVersion, 2> group_versions{{
    {":memory:", "/memory", "/memory.limit_in_bytes", "total_rss "},
    {"0::", "", "/memory.max", "anon "},
}};

}  // namespace

std::uint64_t available_in_control_groups(std::string_view groups, const std::string& mount) {
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (const std::string_view line : split(groups, '\n')) {
    for (const GroupVersion& version : group_versions) {
      const std::size_t at = line.find(version.controller);
      if (at == std::string_view::npos) continue;
      const std::string top = mount + version.folder;
      for (std::string group = top + std::string(line.substr(at + version.controller.size()));
           group.starts_with(top); group.erase(group.rfind('/'))) {
        const auto limit = labelled_number(group + version.limit_file, "");
        if (!limit) continue;
        const auto used = labelled_number(group + "/memory.stat", version.used_label).value_or(0);
        least = std::min(least, *limit - std::min(*limit, used));
      }
    }
  }
  return least;
}

std::uint64_t available_memory_of(pid_t pid) {
  return std::min(labelled_number("/proc/meminfo", "MemAvailable:").value_or(0) * 1024,
                  available_in_control_groups(read_proc(pid, "cgroup"), "/sys/fs/cgroup"));
}

}  // namespace evtool::target
