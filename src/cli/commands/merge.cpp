#include "rewrite/merge.hpp"
#include "cli/inputs.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"

namespace evtool::cli {
namespace {

int run_merge(const Arguments& arguments) {
  const auto names = expand_folders(arguments.list("LOG"));
  std::vector<query::Log> logs;
  logs.reserve(names.size());
  for (const std::string& name : names) logs.emplace_back(open_log(name, arguments)).close();
  const auto output = open_output(arguments, names);
  refuse_terminal(*output);
  const rewrite::MergeResult merged = rewrite::merge_logs(logs, *output);
  for (const std::string& name : merged.without_clock)
    say("warning: " + name + " has no wall clock, so it starts at time 0");
  const int status = status_after(merged.warnings, arguments);
  if (status == done) output->commit();
  return status;
}

}  // namespace

Command merge_command() {
  return {"merge",
          "Combine the logs of several processes on their wall clocks",
          {"evtool merge server.eventlog client.eventlog -o both.eventlog"},
          {Option{"LOG", "", "The logs, or a folder of them"}.many().needed(), output_option(),
           strict_option()},
          run_merge};
}

}  // namespace evtool::cli
