#include "analysis/findings/explain_report.hpp"
#include "cli/common.hpp"
#include "cli/filters.hpp"

namespace evtool::cli {

Command explain_command() {
  return {"explain",
          "Why is it slow, or large?",
          {"evtool record ./prog && evtool explain", "evtool record --all ./prog && evtool explain",
           "evtool explain prog.eventlog --format json"},
          report_options() + Options{my_code_option()},
          [](const Arguments& arguments) {
            query::Log log = open_log(arguments);
            return present(analysis::explain_report(log, arguments.pattern("--my-code")), log,
                           arguments);
          }};
}

}  // namespace evtool::cli
