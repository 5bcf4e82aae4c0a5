#include "analysis/findings/explain_report.hpp"
#include "cli/filters.hpp"
#include "cli/inputs.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"

namespace evtool::cli {

Command explain_command() {
  return {"explain",
          "Why is it slow, or large?",
          {"evtool record ./prog && evtool explain", "evtool record --all ./prog && evtool explain",
           "evtool explain prog.eventlog --format json"},
          report_options(logs_argument()) + Options{my_code_option()},
          [](const Arguments& arguments) {
            analysis::Explanation explanation(arguments.pattern("--my-code"));
            const auto names =
                for_each_log(arguments, [&](query::Log& log) { explanation.add(log); });
            return present(explanation.report(arguments.list("LOG")), names, arguments);
          }};
}

}  // namespace evtool::cli
