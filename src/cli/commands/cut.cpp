#include "rewrite/cut.hpp"
#include "cli/filters.hpp"
#include "cli/inputs.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"

namespace evtool::cli {
namespace {

int run_cut(const Arguments& arguments) {
  query::Log log = open_log(arguments);
  const auto output = open_output(arguments, {log.name()});
  refuse_terminal(*output);
  const auto [scanned, written] = rewrite::cut_log(log, event_criteria(arguments), *output);
  const int status = status_after(query::warnings_of(log.name(), scanned.diagnostics), arguments);
  if (status != done) return status;
  output->commit();
  if (written == 0 || scanned.extent().length() == 0)
    say("there is nothing to keep: no event is in the log, or none passes the filters");
  return done;
}

}  // namespace

Command cut_command() {
  return {"cut",
          "Write a smaller valid log",
          {"evtool cut prog.eventlog --from 1s --to 2s -o part.eventlog",
           "evtool cut prog.eventlog --type 'gc_*,heap_*' -o gc.eventlog"},
          Options{log_argument(), output_option()} + selection_options() + event_options() +
              Options{strict_option()},
          run_cut};
}

}  // namespace evtool::cli
