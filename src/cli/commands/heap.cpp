#include "analysis/heap/heap_report.hpp"
#include "cli/common.hpp"

namespace evtool::cli {
namespace {

int run_heap(const Arguments& arguments) {
  query::Log log = open_log(arguments);
  const analysis::HeapOptions options{
      .focus = arguments.pattern("--focus"),
      .ignore = arguments.pattern("--ignore"),
      .by_area = arguments.text("--sort") == "area",
      .list_series = arguments.has("--series") || arguments.text("--table") == "series"};
  return present(analysis::heap_report(log, options), log, arguments);
}

}  // namespace

Command heap_command() {
  return {
      "heap",
      "What fills the heap?",
      {"evtool record --rts -hT ./prog && evtool heap", "evtool heap --series --format csv"},
      report_options() + Options{{"--focus", "PATTERN", "Keep only the bands that match"},
                                 {"--ignore", "PATTERN", "Leave out the bands that match"},
                                 Option{"--sort", "KEY", "Default: peak"}.one_of({"peak", "area"}),
                                 {"--series", "", "List every band at every census"}},
      run_heap};
}

}  // namespace evtool::cli
