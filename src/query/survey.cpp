#include "query/survey.hpp"

#include <fmt/format.h>

#include "base/signal_name.hpp"
#include "base/text.hpp"

namespace evtool {

std::string ProcessInfo::label() const {
  const std::string shown = name.empty() ? "process" : name;
  return pid ? fmt::format("{} ({})", shown, *pid) : shown;
}

std::optional<std::string> ProcessInfo::ending() const {
  if (!exit || exit->status_known == 0) return std::nullopt;
  return describe_ending(exit->exit_code, exit->signal);
}

void Survey::on(const RawEvent& raw, const Process& e) {
  ProcessInfo& process = processes[raw.process];
  process.pid = e.pid;
  process.parent_pid = e.parent_pid;
  process.name = e.name;
  if (!e.ghc.empty()) process.rts = fmt::format("GHC-{} {}", e.ghc.substr(), e.way.substr());
}

void Survey::on(const RawEvent& raw, const ProgramArgs& e) {
  ProcessInfo& process = processes[raw.process];
  process.args.assign(e.args.begin(), e.args.end());
  if (process.name.empty() && !e.args.empty()) process.name = base_name(e.args[0]);
}

void Survey::on(const RawEvent& raw, const WallClockTime& e) {
  if (!start_unix_ns) start_unix_ns = e.seconds * 1'000'000'000 + e.nanoseconds - raw.time_ns;
}

void Survey::on(const RawEvent& /*raw*/, const Recording& e) {
  format = e.format;
  start_unix_ns = e.start_unix_ns;
  command.assign(e.command.begin(), e.command.end());
}

void Survey::finish(const Census& census) {
  for (const auto& [number, counts] : census) {
    processes[number].events = counts.total();
    processes[number].samples = counts.by_kind[kind_of<Sample>];
  }
  const auto unnumbered = processes.find(0);
  if (unnumbered == processes.end()) return;
  if (format || processes.size() > 1) processes.erase(unnumbered);
}

}  // namespace evtool
