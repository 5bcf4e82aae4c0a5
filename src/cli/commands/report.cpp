#include <fmt/format.h>

#include "analysis/profile/profile_report.hpp"
#include "analysis/profile/source_files.hpp"
#include "analysis/reports.hpp"
#include "analysis/timeline/read_timeline.hpp"
#include "cli/filters.hpp"
#include "cli/gates.hpp"
#include "gate/diff.hpp"
#include "gate/flame_shifts.hpp"
#include "output/page/page.hpp"
#include "query/log_view.hpp"

namespace evtool::cli {
namespace {

constexpr std::size_t flame_steps = 2048;

model::Report profile_section(query::Log& log, const Arguments& arguments,
                              output::PageContent& content) {
  analysis::ProfileOptions options = profile_options(arguments);
  options.steps = flame_steps;
  const analysis::LoadedProfile loaded = analysis::read_profile(log, options);
  analysis::ProfileViews views;
  views.modules = views.lines = true;
  model::Report report = analysis::profile_report(loaded, views);
  if (report.has_data) content.flame.emplace(loaded.profile, loaded.scanned.extent(), flame_steps);
  const auto lines = std::ranges::find(report.tables, "lines", &model::Table::key);
  std::erase_if(lines->rows, [](const model::Row& row) { return row[0].number() == 0; });
  if (!arguments.has("--no-source"))
    analysis::add_source_column(*lines, arguments.list("--source-dir"));
  return report;
}

void compare(query::Log& log, const Arguments& arguments, output::PageContent& content) {
  auto earlier = open_run(arguments.text("--baseline"), arguments);
  query::Log* old_log = std::get_if<query::Log>(&earlier);
  const gate::Metrics before = old_log != nullptr ? gate::measure(*old_log, measure_of(arguments))
                                                  : std::get<gate::Metrics>(earlier);
  const gate::Metrics after = gate::measure(log, measure_of(arguments));
  content.baseline = base_name(before.source);
  content.reports.insert(content.reports.begin(), gate::diff_report(before, after));
  warn(before.warnings);
  if (!content.flame) return;
  if (old_log != nullptr) {
    gate::compare_flame(*content.flame,
                        analysis::read_profile(*old_log, profile_options(arguments)).profile);
  } else {
    gate::compare_flame(*content.flame, before, after);
  }
}

std::string default_name(const query::Log& log) {
  std::string_view name = base_name(log.name());
  for (const char* ending : {".gz", ".zst", ".eventlog"}) strip_suffix(name, ending);
  return fmt::format("{}.html", name);
}

int run_report(const Arguments& arguments) {
  query::Log log = open_log(arguments);
  const std::string name = arguments.text("--output", default_name(log));
  const auto output = open_output(name, {log.name(), arguments.text("--baseline")});
  log.keep();
  output::PageContent content;
  for (const analysis::ReportKind* kind : analysis::reports_in_page_order()) {
    // The profile takes options, and also fills the flame graph.
    model::Report report = kind->name == "profile" ? profile_section(log, arguments, content)
                                                   : kind->run(log, {analysis::Audience::page});
    if (report.has_data || kind->name == "info") content.reports.push_back(std::move(report));
  }
  content.title = query::select(log, query::Scope::all_processes).program_name();
  const query::ScanResult scanned = analysis::read_timeline(log, content.timeline, 0).scanned;
  if (arguments.has("--baseline")) compare(log, arguments, content);

  output::OutputBuffer out(*output);
  output::write_page(content, out);
  out.flush();
  output->commit();
  if (name != "-") say(fmt::format("wrote {} ({})", name, human_bytes(output->size())));
  return status_after(query::warnings_of(log.name(), scanned.diagnostics), arguments);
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
