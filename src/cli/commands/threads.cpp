#include "analysis/threads/threads_report.hpp"
#include "cli/inputs.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"

namespace evtool::cli {

Command threads_command() {
  return {"threads",
          "What ran, what waited, and on what?",
          {"evtool threads prog.eventlog", "evtool threads --table delays"},
          report_options(),
          [](const Arguments& arguments) {
            query::Log log = open_log(arguments);
            return present(analysis::threads_report(log), log, arguments);
          }};
}

}  // namespace evtool::cli
