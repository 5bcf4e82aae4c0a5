#include <fmt/format.h>

#include <filesystem>

#include "analysis/findings/explain_report.hpp"
#include "analysis/heap/retained_profile.hpp"
#include "analysis/profile/own_profile.hpp"
#include "analysis/profile/profile_report.hpp"
#include "analysis/profile/source_files.hpp"
#include "analysis/reports.hpp"
#include "analysis/timeline/read_timeline.hpp"
#include "cli/filters.hpp"
#include "cli/gates.hpp"
#include "cli/inputs.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "gate/diff.hpp"
#include "gate/flame_shifts.hpp"
#include "output/page/page.hpp"
#include "query/log_view.hpp"

namespace evtool::cli {
namespace {

class PageMaker {
 public:
  PageMaker(query::Log& log, const Arguments& arguments) : log_(log), arguments_(arguments) {}

  output::PageContent make() {
    log_.keep();
    content_.title = query::select(log_, query::Scope::all_processes).program_name();
    content_.window = describe_selection();
    add_reports();
    analysis::read_timeline(log_, content_.timeline, 0);
    return std::move(content_);
  }

 private:
  void add_reports() {
    const analysis::ReportRequest request(log_, analysis::Audience::page, measure_of(arguments_),
                                          arguments_.pattern("--my-code"));
    analysis::Explanation explanation(arguments_.pattern("--my-code"));
    explanation.add(*request.evidence);
    add(explanation.report());
    if (arguments_.has("--baseline")) read_baseline();
    for (const analysis::ReportKind* kind : analysis::reports_in_page_order()) {
      // These take options, and also fill the flame graphs.
      const bool is_sampled =
          kind->name == "profile" || std::ranges::count(other_measures_, kind->name) != 0;
      add(is_sampled ? profile_section(std::string(kind->name)) : kind->run(log_, request));
      if (kind->name == "retainers" && content_.reports.back().has_data) add_retained_flames();
    }
  }

  [[nodiscard]] std::string describe_selection() const {
    std::vector<std::string> given;
    for (const Option& option : selection_options()) {
      if (arguments_.has(option.name))
        given.push_back(option.name + " " + arguments_.text(option.name));
    }
    return join(given, " ");
  }

  void add(model::Report report) {
    for (const std::string& warning : report.warnings) {
      if (std::ranges::count(content_.warnings, warning) == 0) content_.warnings.push_back(warning);
    }
    content_.reports.push_back(std::move(report));
  }

  void read_baseline() {
    auto earlier = open_run(arguments_.text("--baseline"), arguments_);
    if (query::Log* old_log = std::get_if<query::Log>(&earlier))
      old_log_.emplace(std::move(*old_log));
    before_ = old_log_ ? gate::measure(*old_log_, measure_of(arguments_))
                       : std::get<gate::Metrics>(earlier);
    after_ = gate::measure(log_, measure_of(arguments_));
    content_.baseline = base_name(before_.source);
    add(gate::diff_report(before_, after_));
    warn(before_.warnings);
    content_.baseline_is_partial = !before_.complete;
  }

  model::Report profile_section(const std::string& name) {
    constexpr std::size_t steps = 2048;
    analysis::ProfileOptions options = profile_options(arguments_);
    options.steps = steps;
    if (name != "profile") options.measure = name;
    const analysis::LoadedProfile loaded = analysis::read_profile(log_, options);
    if (name == "profile") other_measures_ = loaded.other_measures;
    analysis::ProfileViews views;
    views.modules = views.lines = true;
    views.own = !options.only_own;
    model::Report report = analysis::profile_report(loaded, views);
    report.name = name;
    const auto lines = std::ranges::find(report.tables, "lines", &model::Table::key);
    std::erase_if(lines->rows, [](const model::Row& row) { return row[0].number() == 0; });
    if (!arguments_.has("--no-source"))
      analysis::add_source_column(*lines, arguments_.list("--source-dir"));
    if (!report.has_data) return report;

    content_.filters = join(loaded.filters, " and ");
    const std::size_t first = content_.flames.size();
    const model::Interval extent = loaded.scanned.extent();
    add_flames(loaded.profile, extent, extent.length() != 0 ? steps : 1, options.only_own);
    if (content_.baseline.empty()) return report;
    const model::Profile old =
        old_log_ ? analysis::read_profile(*old_log_, options).profile : model::Profile();
    for (model::Flame& flame : std::span(content_.flames).subspan(first)) {
      if (flame.only_own && !options.only_own) {
        gate::compare_paths(flame, analysis::own_profile(old));
      } else {
        gate::compare_paths(flame, old);
      }
      gate::compare_functions(flame, name, before_, after_);
    }
    return report;
  }

  void add_retained_flames() {
    const analysis::LoggedSnapshots snapshots = analysis::read_snapshots(log_);
    const analysis::LoggedSnapshot& largest = snapshots.all[snapshots.largest()];
    model::Profile profile = analysis::retained_profile(largest);
    analysis::choose_own_code(profile, arguments_.pattern("--my-code"), false);
    add_flames(profile, {largest.time_ns, largest.time_ns}, 1, false);
  }

  // One of all code, and one of the user's if there is any.
  void add_flames(const model::Profile& profile, model::Interval extent, std::size_t steps,
                  bool only_own) {
    // The first gets the most room. Together they stay under 3 MB.
    const std::size_t most_nodes = content_.flames.empty() ? 100'000 : 20'000;
    content_.flames.emplace_back(profile, extent, steps, most_nodes).only_own = only_own;
    if (only_own || std::ranges::none_of(profile.functions, &model::Profile::Function::is_own))
      return;
    content_.flames.emplace_back(analysis::own_profile(profile), extent, steps, most_nodes / 4)
        .only_own = true;
  }

  query::Log& log_;
  const Arguments& arguments_;
  output::PageContent content_;
  std::vector<std::string> other_measures_;
  std::optional<query::Log> old_log_;
  gate::Metrics before_;
  gate::Metrics after_;
};

std::string default_name(const query::Log& log) {
  const std::filesystem::path path =
      (std::filesystem::current_path() / log.name() / "").lexically_normal();
  const std::string last_part = path.parent_path().filename();
  std::string_view name = last_part;
  for (const char* ending : {".gz", ".zst", ".eventlog"}) strip_suffix(name, ending);
  return fmt::format("{}.html", name);
}

int run_report(const Arguments& arguments) {
  query::Log log = open_log(arguments);
  const std::string name = arguments.text("--output", default_name(log));
  const auto output = open_output(name, {log.name(), arguments.text("--baseline")});
  const output::PageContent content = PageMaker(log, arguments).make();
  output::OutputBuffer out(*output);
  output::write_page(content, out);
  out.flush();
  output->commit();
  if (name != "-") say(fmt::format("wrote {} ({})", name, human_bytes(output->size())));
  return status_after(content.warnings, arguments);
}

}  // namespace

Command report_command() {
  const Options own{
      log_argument(),
      Option{"--output", "FILE", "Default: the log's name with .html, here"}.short_name('o'),
      {"--baseline", "FILE", "Compare with this log or saved baseline, and colour by change"},
      source_dir_option(),
      {"--no-source", "", "Do not quote the hot lines of source code"}};
  return {"report",
          "Show it all on one HTML page",
          {"evtool report prog.eventlog", "evtool report new.eventlog --baseline old.eventlog"},
          own + selection_options() + sample_options() + Options{strict_option()},
          run_report};
}

}  // namespace evtool::cli
