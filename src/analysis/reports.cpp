#include "analysis/reports.hpp"

#include "analysis/dump/dump_report.hpp"
#include "analysis/gc/gc_report.hpp"
#include "analysis/heap/heap_report.hpp"
#include "analysis/info/info_report.hpp"
#include "analysis/profile/profile_report.hpp"
#include "analysis/threads/threads_report.hpp"
#include "analysis/timings/timings_report.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

std::size_t series_steps(Audience audience) {
  constexpr std::size_t page_steps = 4096;
  return audience == Audience::page ? page_steps : sparkline_steps;
}

Report run_gc(query::Log& log, const ReportRequest& request) {
  return gc_report(log, {.steps = series_steps(request.audience)});
}

Report run_timings(query::Log& log, const ReportRequest& request) {
  return timings_report({&log, 1}, false, series_steps(request.audience));
}

Report run_profile(query::Log& log, const ReportRequest& request) {
  ProfileOptions options;
  options.measure = request.measure;
  ProfileViews views;
  views.modules = true;
  return profile_report(read_profile(log, options), views);
}

Report run_heap(query::Log& log, const ReportRequest& request) {
  constexpr std::size_t band_steps = 256;
  HeapOptions options;
  if (request.audience == Audience::page) options.steps = options.shape_steps = band_steps;
  return heap_report(log, options);
}

Report run_dump(query::Log& log, const ReportRequest& /*request*/) {
  return dump_report(log, false);
}
Report run_threads(query::Log& log, const ReportRequest& /*request*/) {
  return threads_report(log);
}
Report run_info(query::Log& log, const ReportRequest& /*request*/) {
  return info_report(log, false);
}

}  // namespace

std::span<const ReportKind> all_reports() {
  static const std::vector<ReportKind> reports{
      {.name = "gc",
       .command = "gc-report",
       .run = run_gc,
       .tables = {{"generations", "generation", {"elapsed_ns", "copied_bytes", "collections"}}},
       .variation = Variation::repeatable,
       .exceptions = {},
       .events = {"gc_start", "gc_details"},
       .page_position = 2},
      {.name = "timings",
       .command = "timings",
       .run = run_timings,
       .tables = {{"modules", "name", {"total_ns", "alloc_bytes"}},
                  {"passes", "name", {"self_ns", "self_alloc_bytes"}},
                  {"module_passes", "name", {"total_ns", "alloc_bytes"}}},
       .variation = Variation::repeatable,
       .exceptions = {"parallelism"},
       .events = {},
       .page_position = 3},
      {.name = "profile",
       .command = "profile",
       .run = run_profile,
       .tables = {{"functions", "name", {"total_share", "self_share"}},
                  {"modules", "name", {"self_share"}}},
       .variation = Variation::sampled,
       .exceptions = {},
       .events = {"sample", "weighted_sample", "prof_sample_cost_centre", "debug_samples",
                  "instr_ptr_sample"},
       .page_position = 1},
      {.name = "heap",
       .command = "heap",
       .run = run_heap,
       .tables = {{"bands", "name", {"peak_bytes"}}},
       .variation = Variation::repeatable,
       .exceptions = {"samples", "band_count"},
       .events = {"heap_prof_sample_string", "heap_prof_sample_cost_centre"},
       .page_position = 4},
      {.name = "threads",
       .command = "threads",
       .run = run_threads,
       .tables = {{"spans", "name", {"total_ns", "count"}},
                  {"groups", "name", {"running_ns", "blocked_ns"}},
                  {"blocked", "name", {"total_ns"}}},
       .variation = Variation::noisy,
       .exceptions = {"thread_count", "sparks.created", "spans"},
       .events = {"run_thread", "ticky_counter_sample"},
       .page_position = 5},
      {.name = "dump",
       .command = "dump",
       .run = run_dump,
       .tables = {},
       .variation = Variation::noisy,
       .exceptions = {},
       .events = {"thread_dump"},
       .page_position = 6},
      {.name = "info",
       .command = "info",
       .run = run_info,
       .tables = {},
       .variation = Variation::noisy,
       .exceptions = {},
       .events = {},
       .page_position = 7}};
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
