#include "analysis/profile/profile_report.hpp"

#include <fmt/format.h>

#include "analysis/profile/annotate.hpp"
#include "analysis/profile/views.hpp"

namespace evtool {
namespace {

std::string verdict(const LoadedProfile& loaded, const Table& functions, u64 samples) {
  if (loaded.profile.source.empty())
    return "There is nothing to show: no samples are in the log. Use `evtool record`, or +RTS -p "
           "-l on a profiled build.";
  if (samples == 0) return "There is nothing to show: no sample passes the filters.";
  const auto name_of = [&](const Row& row) {
    return *row[functions.column("name").value_or(0)].text();
  };
  const auto share_of = [](const Row& row) { return row[0].number().value_or(0); };
  std::string text =
      fmt::format("{} is the hottest function, with {} of {}", name_of(functions.rows[0]),
                  percent(share_of(functions.rows[0])), counted(samples, "sample"));
  // The runtime's code often comes first, and the programmer cannot change that.
  const auto haskell = std::ranges::find_if(functions.rows, [&](const Row& row) {
    const std::string name = name_of(row);
    return !name.empty() && is_upper(name[0]) && contains(name, ".");
  });
  if (haskell != functions.rows.begin() && haskell != functions.rows.end() &&
      share_of(*haskell) >= 0.01)
    text += fmt::format("; in Haskell it is {}, with {}", name_of(*haskell),
                        percent(share_of(*haskell)));
  text += '.';
  const double gc_share = ratio(loaded.quality.gc, loaded.unfiltered);
  if (gc_share >= 0.1 && samples == loaded.unfiltered)
    text += fmt::format(" GC takes {}: see `evtool gc-report`, or leave it out with --no-gc.",
                        percent(gc_share));
  return text;
}

void add_notes(Report& report, const LoadedProfile& loaded, u64 samples) {
  const Profile& profile = loaded.profile;
  u64 nameless = 0;
  u64 unknown = 0;
  for (Profile::Id id = 1; id < profile.nodes.size(); ++id) {
    const Profile::Function& function = profile.functions[profile.function_of(id)];
    nameless += function.named ? 0 : profile.nodes[id].self;
    unknown += function.name.starts_with("<unknown") ? profile.nodes[id].self : 0;
  }
  report.metrics.push_back({"nameless_samples", "", Unit::count, nameless});
  if (!report.complete && unknown > samples / 2) {
    report.notes.emplace_back(
        "The recording ended before its addresses were named. Name them with `evtool symbolize LOG "
        "-o OUT`.");
  } else if (ratio(nameless, samples) >= 0.1) {
    report.notes.push_back(
        fmt::format("{} of the samples are in code without a name. Compile it with -g (or "
                    "-finfo-table-map), and do not strip it.",
                    percent(ratio(nameless, samples))));
  }
  if (samples != loaded.unfiltered)
    report.notes.push_back(fmt::format("The patterns kept {} of {}.", human_count(samples),
                                       counted(loaded.unfiltered, "sample")));
  if (samples != 0 && samples < 100)
    report.notes.emplace_back(
        "So few samples give only a rough picture. Run for longer, or record with a higher -F.");
  if (!loaded.other_sources.empty())
    report.notes.push_back(fmt::format("The log has other samples too: --source {}.",
                                       join(loaded.other_sources, ", ")));
}

}  // namespace

Report profile_report(const LoadedProfile& loaded, const ProfileViews& views) {
  const Profile& profile = loaded.profile;
  const StackQuality& quality = loaded.quality;
  const u64 samples = profile.weight();
  const u64 lost = loaded.scanned.loss().samples;
  const bool recorded = profile.source == sample_sources[0];
  const char* no_stacks = recorded ? "the samples are of the instruction pointer only" : "";
  Report report;
  report.name = "profile";
  report.has_data = samples != 0;
  report.metrics = {
      {"source", recorded ? "" : "Source", Unit::none, text_or_null(profile.source)},
      {"event", profile.period_ns == 0 ? "Event" : "", Unit::none, text_or_null(profile.event)},
      {"samples", "Samples", Unit::count, samples},
      {"period_ns", "", Unit::ns, known_if(profile.period_ns != 0, profile.period_ns)},
      {"cpu_ns", "CPU time", Unit::ns,
       known_if(profile.period_ns != 0, samples * profile.period_ns)},
      {"samples_lost", lost != 0 ? "Samples lost" : "", Unit::count, known_if(recorded, lost)},
      {"haskell_samples", "In Haskell", Unit::count, known_if(quality.has_stacks, quality.haskell)},
      {"complete_stacks", "With a stack", Unit::count,
       known_if(quality.has_stacks, quality.complete), no_stacks},
      {"cut_stacks", quality.cut != 0 ? "Cut by depth" : "", Unit::count,
       known_if(quality.has_stacks, quality.cut)},
      {"gc_samples", "", Unit::count, known_if(recorded, quality.gc)},
  };
  Table functions = function_table(profile);
  report.verdict = verdict(loaded, functions, samples);
  loaded.scanned.annotate(report);
  if (report.has_data) {
    if (!views.annotate.empty())
      report.tables.push_back(annotate(profile, find_function(profile, views.annotate),
                                       views.source_dirs, report.notes));
    if (!views.callers.empty())
      report.tables.push_back(caller_table(profile, find_function(profile, views.callers)));
    if (!views.callees.empty())
      report.tables.push_back(callee_table(profile, find_function(profile, views.callees)));
  }
  if (views.tree) report.tables.push_back(tree_table(profile, views.least_share));
  if (views.modules) report.tables.push_back(module_table(profile));
  if (views.lines) report.tables.push_back(line_table(profile));
  add_notes(report, loaded, samples);
  if (!report.tables.empty()) {
    functions.showing = Showing::on_request;
  } else if (report.has_data) {
    report.notes.emplace_back(
        "More with --tree, --modules, --lines, --callers FUNC, --callees FUNC or --annotate FUNC.");
  }
  report.tables.push_back(std::move(functions));
  return report;
}

}  // namespace evtool
