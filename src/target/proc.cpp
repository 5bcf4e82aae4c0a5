#include "target/proc.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace evtool::target {

std::string read_proc(pid_t pid, std::string_view name) {
  try {
    return read_file(fmt::format("/proc/{}/{}", pid, name), std::size_t{64} << 20);
  } catch (const Error&) {
    return "";
  }
}

std::string executable_of(pid_t pid) {
  std::error_code gone;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), gone);
}

std::string name_of(pid_t pid) { return std::string(trim(read_proc(pid, "comm"))); }

std::vector<std::string> arguments_of(pid_t pid) {
  const std::string command_line = read_proc(pid, "cmdline");
  std::vector<std::string> arguments;
  for (const std::string_view word : split(command_line, '\0')) arguments.emplace_back(word);
  if (arguments.back().empty()) arguments.pop_back();
  return arguments;
}

std::vector<pid_t> threads_of(pid_t pid) {
  std::vector<pid_t> threads;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", pid), gone), end;
       entry != end; entry.increment(gone)) {
    if (const auto thread = parse_integer<pid_t>(base_name(entry->path().native())))
      threads.push_back(*thread);
  }
  return threads;
}

bool has_thread(pid_t pid, pid_t thread) {
  return access(fmt::format("/proc/{}/task/{}", pid, thread).c_str(), F_OK) == 0;
}

bool has_ended(pid_t pid) {
  const std::string stat = read_proc(pid, "stat");
  return stat.empty() || stat.compare(stat.rfind(')'), 3, ") Z") == 0;
}

}  // namespace evtool::target
