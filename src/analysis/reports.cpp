#include "analysis/reports.hpp"

#include <fmt/format.h>
#include <ranges>
#include "analysis/dump/dump_report.hpp"
#include "analysis/findings/evidence.hpp"
#include "analysis/gc/gc_report.hpp"
#include "analysis/heap/heap_report.hpp"
#include "analysis/heap/retainers_report.hpp"
#include "analysis/info/info_report.hpp"
#include "analysis/profile/profile_report.hpp"
#include "analysis/threads/threads_report.hpp"
#include "analysis/timings/timings_report.hpp"
#include "query/survey.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

std::size_t series_steps(Audience audience) {
  constexpr std::size_t page_steps = 4096;
  return audience == Audience::page ? page_steps : sparkline_steps;
}

Report run_gc(query::Log& /*log*/, const ReportRequest& request) {
  return gc_report(*request.evidence, false);
}

Report run_timings(query::Log& log, const ReportRequest& request) {
  return timings_report({&log, 1}, false, series_steps(request.audience));
}

Report run_profile(query::Log& log, const ReportRequest& request) {
  ProfileOptions options;
  options.measure = request.measure;
  ProfileViews views;
  views.modules = true;
  views.own = true;
  return profile_report(read_profile(log, options), views);
}

Report run_heap(query::Log& log, const ReportRequest& request) {
  constexpr std::size_t band_steps = 256;
  HeapOptions options;
  if (request.audience == Audience::page) {
    options.steps = options.shape_steps = band_steps;
    options.joins_censuses = true;
  }
  return heap_report(log, options);
}

// The survey is kept, so this spares most logs a scan.
bool any_process(query::Log& log, bool (*has)(const query::ProcessInfo&)) {
  return log.may_have_processes() &&
         std::ranges::any_of(log.survey().processes | std::views::values, has);
}

Report absent(const std::string& name, const std::string& why) {
  Report report;
  report.name = name;
  report.set_empty(why);
  return report;
}

Report run_retainers(query::Log& log, const ReportRequest& /*request*/) {
  if (!any_process(log, [](const query::ProcessInfo& process) { return process.has_snapshot; }))
    return absent("retainers", no_snapshot_reason);
  return retainers_report(read_snapshots(log), {});
}

// A second measure beside the profile's own.
Report run_measure(query::Log& log, const ReportRequest& request, const std::string& measure) {
  if (request.measure == measure)
    return absent(measure,
                  fmt::format("with --{}, its figures are those of the profile.", measure));
  const auto has_two = [](const query::ProcessInfo& process) {
    return process.weighted_samples != 0 && process.weighted_samples != process.samples;
  };
  const bool is_in_tree =
      log.imported() && log.imported()->profile && measure == Measure::alloc().name;
  if (!is_in_tree && !any_process(log, has_two)) return absent(measure, no_samples_reason(measure));
  ReportRequest other = request;
  other.measure = measure;
  Report report = run_profile(log, other);
  report.name = measure;
  return report;
}

Report run_alloc(query::Log& log, const ReportRequest& request) {
  return run_measure(log, request, Measure::alloc().name);
}
Report run_wall(query::Log& log, const ReportRequest& request) {
  return run_measure(log, request, Measure::wall().name);
}

Report run_dump(query::Log& log, const ReportRequest& /*request*/) {
  if (!any_process(log, [](const query::ProcessInfo& process) { return process.has_dump; }))
    return absent("dump", no_dump_reason);
  return dump_report(log, false);
}
Report run_threads(query::Log& /*log*/, const ReportRequest& request) {
  return threads_report(*request.evidence);
}
Report run_info(query::Log& log, const ReportRequest& /*request*/) {
  return info_report(log, false);
}

}  // namespace

ReportRequest::ReportRequest(query::Log& log, Audience readers, std::string profiled,
                             const std::optional<Pattern>& own_code)
    : audience(readers),
      measure(std::move(profiled)),
      evidence(std::make_shared<Evidence>(log, series_steps(readers), own_code)) {}

std::span<const ReportKind> all_reports() {
  static const std::vector<ReportKind> reports{
      {.name = "gc",
       .command = "gc-report",
       .run = run_gc,
       .tables = {{"generations", "generation", {"elapsed_ns", "copied_bytes", "collections"}}},
       .variation = Variation::repeatable,
       // These depend on where a major collection happens to fall, which any small change shifts.
       .exceptions = {"max_heap_bytes", "max_live_bytes", "max_slop_bytes",
                      "max_large_objects_bytes", "max_compact_bytes", "max_fragmentation_bytes"},
       .events = {"gc_start", "gc_details"},
       .page_position = 4},
      {.name = "timings",
       .command = "timings",
       .run = run_timings,
       .tables = {{"modules", "name", {"total_ns", "alloc_bytes"}},
                  {"passes", "name", {"self_ns", "self_alloc_bytes"}},
                  {"module_passes", "name", {"total_ns", "alloc_bytes"}}},
       .variation = Variation::repeatable,
       .exceptions = {"parallelism"},
       .events = {},
       .page_position = 5},
      {.name = "profile",
       .command = "profile",
       .run = run_profile,
       .tables = {{"functions", "name", {"total_share", "self_share", "self_ns", "self_bytes"}},
                  {"mine", "name", {"self", "self_ns", "self_bytes"}},
                  {"modules", "name", {"self_share"}}},
       .variation = Variation::sampled,
       .exceptions = {},
       .events = {"sample", "weighted_sample", "prof_sample_cost_centre", "debug_samples",
                  "instr_ptr_sample"},
       .page_position = 1},
      {.name = "alloc",
       .command = "profile --alloc",
       .run = run_alloc,
       .tables = {{"functions", "name", {"self_bytes"}}, {"mine", "name", {"self_bytes"}}},
       .variation = Variation::sampled,
       .exceptions = {},
       .events = {},
       .page_position = 2},
      {.name = "wall",
       .command = "profile --wall",
       .run = run_wall,
       .tables = {{"functions", "name", {"self_ns"}}, {"mine", "name", {"self_ns"}}},
       .variation = Variation::sampled,
       .exceptions = {},
       .events = {},
       .page_position = 3},
      {.name = "retainers",
       .command = "heap --retainers",
       .run = run_retainers,
       .tables = {{"contents", "name", {"bytes"}}},
       .variation = Variation::noisy,
       .exceptions = {},
       .events = {"heap_snapshot"},
       .page_position = 6},
      {.name = "heap",
       .command = "heap",
       .run = run_heap,
       .tables = {{"bands", "name", {"peak_bytes"}}},
       .variation = Variation::noisy,  // A timer starts each census.
       .exceptions = {},
       .events = {"heap_prof_sample_string", "heap_prof_sample_cost_centre"},
       .page_position = 7},
      {.name = "threads",
       .command = "threads",
       .run = run_threads,
       .tables = {{"spans", "name", {"total_ns", "count"}},
                  {"groups", "name", {"running_ns", "blocked_ns"}},
                  {"blocked", "name", {"total_ns"}}},
       .variation = Variation::noisy,
       .exceptions = {"thread_count", "sparks.created", "spans"},
       .events = {"run_thread", "ticky_counter_sample"},
       .page_position = 8},
      {.name = "dump",
       .command = "dump",
       .run = run_dump,
       .tables = {},
       .variation = Variation::noisy,
       .exceptions = {},
       .events = {"thread_dump"},
       .page_position = 9},
      {.name = "info",
       .command = "info",
       .run = run_info,
       .tables = {},
       .variation = Variation::noisy,
       .exceptions = {},
       .events = {},
       .page_position = 10}};
  return reports;
}

const ReportKind* find_report(std::string_view name) {
  const auto reports = all_reports();
  const auto found = std::ranges::find(reports, name, &ReportKind::name);
  return found != reports.end() ? &*found : nullptr;
}

std::vector<std::string_view> report_names() {
  std::vector<std::string_view> names;
  for (const ReportKind& kind : all_reports()) names.push_back(kind.name);
  return names;
}

std::vector<const ReportKind*> reports_in_page_order() {
  std::vector<const ReportKind*> kinds;
  for (const ReportKind& kind : all_reports()) kinds.push_back(&kind);
  std::ranges::sort(kinds, {}, &ReportKind::page_position);
  return kinds;
}

}  // namespace evtool::analysis
