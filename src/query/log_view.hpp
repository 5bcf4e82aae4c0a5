// A log narrowed to the chosen processes and window of time. The log must outlive the view.
#pragma once

#include <algorithm>
#include <vector>

#include "model/interval.hpp"
#include "query/log.hpp"

namespace evtool::query {

struct LogView {
  // All of the log.
  explicit LogView(Log& whole) : log(whole) {}

  // Process 0 holds what concerns the whole log, so every view has it.
  [[nodiscard]] bool has_process(u32 process) const {
    return processes.empty() || process == 0 ||
           std::binary_search(processes.begin(), processes.end(), process);
  }
  // Of the chosen process or the recorded command, or failing that of the file.
  [[nodiscard]] std::string program_name() const;

  Log& log;
  std::vector<u32> processes;  // Sorted, with the groups that they belong to. Empty for all.
  model::Interval window;
  std::string choice_note;  // Names the process, if it was chosen for the user.
};

// What an analysis covers when no process is named.
enum class Scope : u8 { heaviest_process, all_processes };

// Resolves the log's selection. That takes a scan only for markers or several processes. Throws
// UsageError if it names something that the log does not have.
LogView select(Log& log, Scope scope);

// Whether a marker is one that the compiler writes for each pass, rather than a person's.
inline bool is_compiler_marker(std::string_view text) { return text.starts_with("GHC:"); }

}  // namespace evtool::query
