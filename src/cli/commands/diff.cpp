#include "gate/diff.hpp"

#include "cli/gates.hpp"

namespace evtool::cli {
namespace {

int run_diff(const Arguments& arguments) {
  const std::vector<gate::Limit> limits = limits_of(arguments);
  gate::reports_limited_by(limits);  // A wrong name is refused before the logs are read.
  const std::vector names{arguments.text("OLD"), arguments.text("NEW")};
  if (names[0] == "-" && names[1] == "-") throw UsageError("only one run can come from stdin");
  const gate::Metrics before = measure_run(names[0], arguments);
  const gate::Metrics after = measure_run(names[1], arguments);
  model::Report report = gate::diff_report(before, after);
  for (const gate::Metrics* metrics : {&before, &after}) {
    for (const std::string& note : metrics->notes)
      report.notes.push_back((metrics == &before ? "Old: " : "New: ") + note);
  }
  std::optional<gate::Judgement> judgement;
  if (!limits.empty()) judgement = gate::judge(limits, &before, after);
  return present_gate(std::move(report), judgement, arguments, names);
}

}  // namespace

Command diff_command() {
  return {"diff",
          "Did this commit make it worse?",
          {"evtool diff old.eventlog new.eventlog",
           "evtool diff baseline.json new.eventlog --max-increase gc.allocated_bytes=2%"},
          Options{Option{"OLD", "", "A log, or a baseline saved by `evtool check`"}.needed(),
                  Option{"NEW", "", "Likewise"}.needed()} +
              gate_options(gate::bound_names.size()),
          run_diff};
}

}  // namespace evtool::cli
