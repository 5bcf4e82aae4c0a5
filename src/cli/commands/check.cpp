#include <fmt/format.h>

#include <filesystem>

#include "cli/gates.hpp"
#include "cli/inputs.hpp"
#include "cli/outputs.hpp"
#include "gate/baseline.hpp"

namespace evtool::cli {
namespace {

void save_baseline(const gate::Metrics& metrics, const Arguments& arguments,
                   std::vector<std::string> inputs) {
  for (const std::string& budget : arguments.list("--budget")) inputs.push_back(budget);
  const auto file = open_output(arguments.text("--save-baseline"), inputs);
  file->write(gate::baseline_text(metrics));
  file->commit();
}

int run_check(const Arguments& arguments) {
  std::vector<gate::Limit> limits = limits_of(arguments);
  const auto for_diff = std::erase_if(limits, std::mem_fn(&gate::Limit::needs_baseline));
  const bool lists = arguments.has("--list");
  const bool saves = arguments.has("--save-baseline");
  if (limits.empty() && for_diff != 0 && !lists && !saves)
    throw UsageError("the budget only limits changes; give it to `evtool diff OLD NEW`");
  if (limits.empty() && !lists && !saves)
    throw UsageError(
        "there is nothing to check; give --max, --min or --budget, or see the metrics with --list");
  const auto path_of = [&](const char* option) {
    return std::filesystem::weakly_canonical(std::filesystem::current_path() /
                                             arguments.text(option));
  };
  if (saves && arguments.has("--output") && path_of("--save-baseline") == path_of("--output"))
    throw UsageError("the baseline and the report need a file each");
  const std::vector<std::string> names = expand_folders(log_names(arguments));
  const auto limited = gate::reports_limited_by(limits);
  const gate::Metrics metrics =
      lists || saves ? measure_runs(names, arguments) : measure_runs(names, arguments, limited);

  model::Report report = lists ? gate::metric_list(metrics) : model::Report();
  report.name = "check";
  report.complete = metrics.complete;
  report.notes = metrics.notes;
  if (metrics.runs > 1)
    report.notes.push_back(fmt::format("The figures are medians, of {} runs.", metrics.runs));
  if (for_diff != 0)
    report.notes.push_back(
        fmt::format("Left to `evtool diff`: {} on changes.", counted(for_diff, "limit")));
  std::optional<gate::Judgement> judgement;
  if (!limits.empty()) judgement = gate::judge(limits, nullptr, metrics);
  const bool passes = (metrics.complete || arguments.has("--allow-partial")) &&
                      (!judgement || judgement->failed == 0);
  if (saves && passes) {
    save_baseline(metrics, arguments, names);
    if (!lists && !judgement) return done;
  } else if (saves) {
    report.notes.emplace_back("The baseline was not saved.");
  }
  return present_gate(std::move(report), judgement, arguments, names);
}

}  // namespace

Command check_command() {
  return {
      "check",
      "Is this run within its budget?",
      {"evtool check --list",
       "evtool check --max gc.max_live_bytes=64MiB --min gc.productivity=50%",
       "evtool check prog.eventlog --budget budget.toml --save-baseline baseline.json"},
      Options{Option{"LOG", "",
                     "A log, or several runs of which the median counts. Default: the newest "
                     "*.eventlog here"}
                  .many(),
              {"--list", "", "Print every metric with its value"},
              {"--save-baseline", "FILE", "If all is well, save the metrics for `evtool diff`"}} +
          gate_options(2),
      run_check};
}

}  // namespace evtool::cli
