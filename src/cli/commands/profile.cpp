#include "analysis/profile/profile_report.hpp"
#include "cli/filters.hpp"
#include "cli/inputs.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"

namespace evtool::cli {
namespace {

int run_profile(const Arguments& arguments) {
  const auto wants = [&](const std::string& view) {
    return arguments.has("--" + view) || arguments.text("--table") == view ||
           arguments.has("--all");
  };
  const auto least = parse_quantity(arguments.text("--min-share", "1%"));
  if (!least || (least->unit != Unit::fraction && least->value != 0))
    throw UsageError("--min-share takes a percentage, such as 0.5%");
  const analysis::ProfileViews views{wants("tree") || arguments.has("--invert"),
                                     wants("modules"),
                                     wants("lines"),
                                     least->value,
                                     arguments.text("--callers"),
                                     arguments.text("--callees"),
                                     arguments.text("--annotate"),
                                     arguments.list("--source-dir"),
                                     arguments.has("--invert"),
                                     arguments.text("--sort") == "total"};
  const analysis::ProfileOptions options = profile_options(arguments);
  std::optional<analysis::LoadedProfile> sum;
  const auto names = for_each_log(arguments, [&](query::Log& log) {
    analysis::add_profile(sum, analysis::read_profile(log, options));
  });
  return present(analysis::profile_report(sum.value(), views), names, arguments);
}

}  // namespace

Command profile_command() {
  const Options views{
      {"--tree", "", "Show the call tree"},
      {"--invert", "", "Show the tree from the running functions down to their callers"},
      Option{"--sort", "KEY", "Default: self"}.one_of({"self", "total"}),
      {"--min-share", "PERCENT", "Fold the tree's calls below this share. Default: 1%"},
      {"--modules", "", "Show modules"},
      {"--lines", "", "Show the hot source lines"},
      {"--callers", "FUNC", "Show who calls this function"},
      {"--callees", "FUNC", "Show what this function calls"},
      {"--annotate", "FUNC", "Show its source with each line's share, beside its Core"},
      source_dir_option()};
  return {"profile",
          "Where does the CPU time go? Where do threads wait?",
          {"evtool profile prog.eventlog", "evtool profile --mine", "evtool profile --tree --no-gc",
           "evtool profile --wall", "evtool profile --annotate Main.leaf -d src"},
          views + sample_options() + report_options(logs_argument()),
          run_profile};
}

}  // namespace evtool::cli
