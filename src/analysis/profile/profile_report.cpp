#include "analysis/profile/profile_report.hpp"

#include <fmt/format.h>

#include "analysis/findings/time_split.hpp"
#include "analysis/profile/annotate.hpp"
#include "analysis/profile/own_profile.hpp"
#include "analysis/profile/tree_view.hpp"
#include "analysis/profile/views.hpp"
#include "analysis/profile/waits.hpp"
#include "base/text.hpp"
#include "eventlog/unsampled.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

std::string whole_amount(const Profile& profile) {
  const Weight whole = profile.weight();
  return profile.measure.is_weighted()
             ? human(static_cast<double>(whole.amount), profile.measure.unit)
             : counted(whole.count, "sample");
}

std::string own_verdict(const Profile& own) {
  const std::vector<OwnCost> costs = own_costs(own);
  if (costs.empty())
    return "No sample has your code on its stack. Say which is yours with --my-code PATTERN.";
  return fmt::format("Of your code, {} costs most: {} of {}, with the libraries that it calls.",
                     costs[0].described(), percent(costs[0].weight.share_of(own.weight())),
                     whole_amount(own));
}

std::string leader_verdict(const Profile& profile) {
  const Weight whole = profile.weight();
  const auto [id, weights] = ranked_functions(profile).front();
  const std::string& name = profile.functions[id].name;
  std::string text = fmt::format(
      "{} {}, with {} of {}.", name,
      profile.measure.is_weighted() ? "has the largest share" : "is the hottest function",
      percent(weights.self.share_of(whole)), whole_amount(profile));
  // The runtime's code or a library's often comes first, and the programmer cannot change that.
  const std::vector<OwnCost> costs = own_costs(own_profile(profile));
  if (!costs.empty() && costs[0].name != name && costs[0].weight.share_of(whole) >= 0.01)
    text += fmt::format(
        " Of your code, {} costs most, with {} in it and the libraries that it calls: see --mine.",
        costs[0].described(), percent(costs[0].weight.share_of(whole)));
  return text;
}

// What `--mine` can charge to none of the user's functions.
Table uncharged_table(const Profile& own) {
  Table table{"uncharged",
              "With none of your code on the stack",
              {{"share", "share", Unit::fraction, adds_up},
               {"samples", "samples", Unit::count, adds_up},
               {"name", ""}}};
  const Weight whole = own.weight();
  for (const auto& [id, weights] : ranked_functions(own)) {
    if (!own.functions[id].is_own && weights.self.count != 0)
      table.rows.push_back(
          {weights.self.share_of(whole), weights.self.count, own.functions[id].name});
  }
  return table;
}

// Each function's place is its costliest line.
Table own_table(const Profile& profile) {
  Profile own = own_profile(profile);
  std::map<std::string, OwnCost> costs;
  for (const OwnCost& cost : own_costs(own)) costs.try_emplace(cost.name, cost);
  for (Profile::Function& function : own.functions) {
    if (const auto cost = costs.find(function.name); cost != costs.end())
      std::tie(function.file, function.line) = std::tie(cost->second.file, cost->second.line);
  }
  Table table = function_table(own, true);
  table.key = "mine";
  table.title = "Your functions, with the libraries that they call";
  return table;
}

// The profile must have samples.
std::string profile_verdict(const LoadedProfile& loaded) {
  const Weight whole = loaded.profile.weight();
  std::string text = loaded.only_own ? own_verdict(loaded.profile) : leader_verdict(loaded.profile);
  const auto clock = loaded.scanned.window == Interval{} ? loaded.scanned.cpu() : std::nullopt;
  if (const u64 elapsed_ns = loaded.scanned.extent().length();
      clock && loaded.profile.measure.period_ns() != 0 &&
      is_mostly_waiting(clock->cpu_ns, elapsed_ns))
    text = fmt::format(
        "The program mostly waits: it used {} of CPU time in {}, so record it with --wall. {}",
        human_time(clock->cpu_ns), human_time(elapsed_ns), text);
  const double gc_share = loaded.quality.gc.share_of(loaded.unfiltered);
  if (gc_share >= 0.1 && whole.count == loaded.unfiltered.count)
    text += fmt::format(" GC takes {}: see `evtool gc-report`, or leave it out with --no-gc.",
                        percent(gc_share));
  return text;
}

// `cpu_ns` is in every report, and the total of another measure only in its own.
void add_total_amount(std::vector<Metric>& metrics, const Profile& profile) {
  const Measure& measure = profile.measure;
  const std::string key = total_amount_key(measure.name);
  const u64 amount = profile.weight().amount;
  metrics.push_back({"cpu_ns", key.empty() || key == "cpu_ns" ? "CPU time" : "", Unit::ns,
                     known_if(key == "cpu_ns", amount)});
  if (!key.empty() && key != "cpu_ns")
    metrics.push_back(
        {key, measure.unit == Unit::bytes ? "Allocated" : "Wall time", measure.unit, amount});
}

// The recorder finds missing time with a delay, so it cannot be placed in a window.
void add_unsampled_time(Report& report, const LoadedProfile& loaded) {
  const query::ScanResult& scanned = loaded.scanned;
  const u64 period_ns = loaded.profile.measure.period_ns();
  const bool is_windowed = scanned.window != Interval{};
  const bool is_clock = scanned.sampling() && scanned.sampling()->is_clock();
  const auto cpu = is_clock && !is_windowed ? scanned.cpu() : std::nullopt;
  const bool is_cpu =
      loaded.profile.measure.name.empty() || loaded.profile.measure.name == Measure::cpu(0).name;
  const query::CpuTotals totals = cpu.value_or(query::CpuTotals{});
  report.metrics.push_back({"unsampled_cpu_ns", cpu && is_cpu ? "Unsampled" : "", Unit::ns,
                            known_if(cpu.has_value(), totals.unsampled_ns),
                            is_windowed ? "it is known only for a whole log"
                                        : "the log has no readings of the CPU clock"});
  // In an excerpt, what was found may have been missed before it began.
  const u64 certain_ns =
      totals.unsampled_ns -
      std::min(totals.unsampled_ns, scanned.is_excerpt() ? unsampled_delay_ns : 0);
  if (!is_cpu || !is_much_unsampled(totals.cpu_ns, certain_ns, period_ns)) return;
  report.complete = false;
  report.notes.push_back(
      fmt::format("{} of the process's CPU time has no samples, and the shares leave it out. That "
                  "is usually time in the "
                  "kernel, or in threads that kept the sample signal blocked.",
                  percent(ratio(totals.unsampled_ns, totals.cpu_ns))));
  Table table{"cpu_time",
              "CPU time by the kernel's clock",
              {{"share", "share", Unit::fraction, adds_up | with_bar},
               {"cpu_ns", "time", Unit::ns, adds_up},
               {"name", ""}}};
  const u64 sampled_ns = totals.cpu_ns - std::min(totals.cpu_ns, totals.unsampled_ns);
  table.rows = {{ratio(sampled_ns, totals.cpu_ns), sampled_ns, "sampled"},
                {ratio(totals.unsampled_ns, totals.cpu_ns), totals.unsampled_ns, "[unsampled]"}};
  report.tables.push_back(std::move(table));
}

void remove_sample_counts(Report& report) {
  for (Metric& metric : report.metrics) {
    if (metric.key.ends_with("samples")) metric.value = {};
  }
  for (Table& table : report.tables) {
    for (const char* key : {"self", "total", "samples"}) {
      const auto column = table.column(key);
      if (!column) continue;
      table.columns[*column].traits = data_only;
      for (Row& row : table.rows) row[*column] = {};
    }
  }
}

void add_notes(Report& report, const LoadedProfile& loaded, u64 samples) {
  const Profile& profile = loaded.profile;
  u64 nameless = 0;
  u64 unknown = 0;
  for (Profile::Id id = 1; id < profile.nodes.size(); ++id) {
    const Profile::Function& function = profile.functions[profile.function_of(id)];
    nameless += function.is_named() ? 0 : profile.nodes[id].self.count;
    unknown += function.code == Profile::Code::unknown ? profile.nodes[id].self.count : 0;
  }
  report.metrics.push_back({"nameless_samples", "", Unit::count, nameless});
  if (!report.complete && unknown > samples / 2) {
    report.notes.emplace_back(
        "The recording ended before its addresses were named. Name them with `evtool symbolize LOG "
        "-o OUT`.");
  } else if (ratio(nameless, samples) >= 0.1) {
    report.notes.push_back(fmt::format("{} of the samples are in code without a name. {}",
                                       percent(ratio(nameless, samples)), debug_build_advice));
  }
  if (loaded.only_own && loaded.guesses_own_code)
    report.notes.emplace_back(
        "The log does not say which code is yours, so the names of modules decided. Correct that "
        "with --my-code PATTERN.");
  if (!loaded.filters.empty())
    report.notes.push_back(fmt::format("Filtered by {}.", join(loaded.filters, " and ")));
  if (profile.measure.is_sampled && samples != loaded.unfiltered.count)
    report.notes.push_back(fmt::format("The patterns kept {} of {}.", human_count(samples),
                                       counted(loaded.unfiltered.count, "sample")));
  if (profile.measure.is_sampled && samples != 0 && samples < 100)
    report.notes.emplace_back(
        "So few samples give only a rough picture. Run for longer, or record with a higher -F.");
  if (!loaded.other_measures.empty())
    report.notes.push_back(fmt::format("The log has samples of other measures too: --{}.",
                                       join(loaded.other_measures, ", --")));
  if (!loaded.other_sources.empty())
    report.notes.push_back(fmt::format("The log has other samples too: --source {}.",
                                       join(loaded.other_sources, ", ")));
}

}  // namespace

Report profile_report(const LoadedProfile& loaded, const ProfileViews& views) {
  const Profile& profile = loaded.profile;
  const StackQuality& quality = loaded.quality;
  const u64 samples = profile.weight().count;
  const u64 period_ns = profile.measure.period_ns();
  const u64 lost = loaded.scanned.loss().samples;
  const bool recorded = profile.source == sample_sources[0];
  const char* no_stacks = recorded && !profile.measure.is_weighted()
                              ? "the samples are of the instruction pointer only"
                              : "";
  Report report;
  report.name = "profile";
  const bool is_wall = loaded.quality.has_states;
  if (!loaded.wanted_measure.empty() && profile.measure.name != loaded.wanted_measure) {
    report.set_empty(no_samples_reason(loaded.wanted_measure));
  } else if (profile.source.empty()) {
    report.set_empty(
        "no samples are in the log. Use `evtool record`, or +RTS -p -l on a profiled build.");
  } else if (samples == 0) {
    report.set_empty(fmt::format("no sample passes {}.", loaded.filters.empty()
                                                             ? "the filters"
                                                             : join(loaded.filters, " and ")));
  } else {
    report.verdict = is_wall ? wait_verdict(profile) : profile_verdict(loaded);
  }
  report.metrics = {
      {"source", "", Unit::none, text_or_null(profile.source)},
      {"sample_source", recorded ? "" : "Source", Unit::none, text_or_null(profile.source)},
      {"measure", "", Unit::none, text_or_null(profile.measure.name)},
      {"event", period_ns == 0 ? "Event" : "", Unit::none, text_or_null(profile.event)},
      {"samples", "Samples", Unit::count, samples},
      {"period_ns", "", Unit::ns, known_if(period_ns != 0, period_ns)},
  };
  add_total_amount(report.metrics, profile);
  const std::vector<Metric> of_stacks{
      {"samples_lost", lost != 0 ? "Samples lost" : "", Unit::count, known_if(recorded, lost)},
      {"haskell_samples", "In Haskell", Unit::count, known_if(quality.has_stacks, quality.haskell)},
      {"complete_stacks", "With a stack", Unit::count,
       known_if(quality.has_stacks, quality.complete), no_stacks},
      {"cut_stacks", quality.cut != 0 ? "Cut by depth" : "", Unit::count,
       known_if(quality.has_stacks, quality.cut)},
      {"gc_samples", "", Unit::count, known_if(recorded, quality.gc.count)},
  };
  report.metrics.insert(report.metrics.end(), of_stacks.begin(), of_stacks.end());
  Table functions = function_table(profile, loaded.only_own);

  loaded.scanned.annotate(report);
  if (report.has_data) {
    if (!views.annotate.empty())
      report.tables.push_back(annotate(loaded, find_function(profile, views.annotate),
                                       views.source_dirs, report.notes));
    if (!views.callers.empty())
      report.tables.push_back(caller_table(profile, find_function(profile, views.callers)));
    if (!views.callees.empty())
      report.tables.push_back(callee_table(profile, find_function(profile, views.callees)));
  }
  // The annotated lines have the key `source`, and `sample_source` says what that figure does.
  if (report.table("source") != nullptr)
    std::erase_if(report.metrics, [](const Metric& metric) { return metric.key == "source"; });
  if (views.tree) report.tables.push_back(tree_table(profile, views.least_share, views.inverted));
  if (views.own) report.tables.push_back(own_table(profile));
  if (views.modules) report.tables.push_back(module_table(profile));
  if (views.lines) report.tables.push_back(line_table(profile));
  add_notes(report, loaded, samples);
  const bool has_view = !report.tables.empty();
  if (has_view || is_wall) functions.showing = Showing::on_request;
  if (!has_view && report.has_data) {
    report.notes.emplace_back(
        "More with --mine, --tree, --modules, --lines, --callers FUNC, --callees FUNC or "
        "--annotate FUNC.");
  }
  report.tables.push_back(std::move(functions));
  for (Table& table : report.tables) {
    if (views.by_total &&
        (table.key == "functions" || table.key == "modules" || table.key == "lines"))
      table.sort_by("total_share");
  }
  if (loaded.only_own && !is_wall)
    report.tables.emplace_back(uncharged_table(profile)).showing =
        has_view ? Showing::on_request : Showing::by_default;
  for (const auto make : {state_table, wait_table}) {
    if (is_wall)
      report.tables.emplace_back(make(profile)).showing =
          has_view ? Showing::on_request : Showing::by_default;
  }
  add_unsampled_time(report, loaded);
  if (!profile.measure.is_sampled) remove_sample_counts(report);
  return report;
}

}  // namespace evtool::analysis
