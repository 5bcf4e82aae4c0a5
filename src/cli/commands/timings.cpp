#include <filesystem>

#include "analysis/timings/timing_text.hpp"
#include "analysis/timings/timings_report.hpp"
#include "cli/common.hpp"

namespace evtool::cli {
namespace {

int run_timings(const Arguments& arguments) {
  const bool list_spans = arguments.has("--spans") || arguments.text("--table") == "spans";
  const auto names = log_names(arguments);
  const auto timings = std::make_shared<analysis::TimingTotals>(list_spans);
  analysis::TimingText text(*timings);
  std::vector<query::Log> logs;
  for (const std::string& name : names) {
    u64 found = 0;
    if (std::filesystem::is_directory(name)) {
      found = text.read_folder(name);
    } else if (Input input(name, progress_line(name)); is_text(input.head())) {
      found = text.read(*input.stream(), "");
    } else {
      logs.emplace_back(std::move(input), selection_of(arguments));
      continue;
    }
    if (found == 0)
      throw Error(name +
                  ": neither an eventlog nor timings of GHC; compile with -ddump-timings, and with "
                  "-ddump-to-file for a folder");
  }
  if (logs.size() == names.size())
    return present(analysis::timings_report(logs, list_spans), logs, arguments);
  if (!logs.empty())
    throw UsageError(
        "logs give wall time and text gives CPU time, so they cannot be added up; give one kind");
  if (arguments.has("--from") || arguments.has("--to") || arguments.has("--process"))
    throw UsageError("--from, --to and --process need a log; text has no clock");
  print_report(analysis::timings_report(timings), arguments, names);
  return done;
}

}  // namespace

Command timings_command() {
  Options options = report_options() + Options{{"--spans", "", "List each pass as it ran"}};
  options[0] =
      Option{"LOG", "", "Logs, or saved -ddump-timings output, or folders of .dump-timings files"}
          .many();
  return {"timings",
          "Which module and compiler pass is slow?",
          {"evtool record -- cabal build --ghc-options=-ddump-timings && evtool timings",
           "evtool timings build.log --table matrix"},
          options,
          run_timings};
}

}  // namespace evtool::cli
