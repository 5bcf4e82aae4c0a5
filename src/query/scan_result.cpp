#include "query/scan_result.hpp"

#include <fmt/format.h>

namespace evtool::query {

using namespace model;

Interval ScanResult::whole_extent() const {
  u64 start_ns = ~u64{0};
  u64 end_ns = 0;
  for (const auto& [number, process] : processes) {
    // A group's events span all its members, so they would stretch the extent of a single one.
    if (std::ranges::count(split_groups, number) != 0) continue;
    start_ns =
        std::min(start_ns, std::max(process.counts.first_ns, process.excerpt_from_ns.value_or(0)));
    end_ns = std::max(end_ns, process.counts.last_ns);
  }
  return {std::min(start_ns, end_ns), end_ns};
}

Interval ScanResult::extent() const {
  const Interval clipped = whole_extent().clip(window);
  return {clipped.start_ns, std::max(clipped.start_ns, clipped.end_ns)};
}

bool ScanResult::is_excerpt() const {
  return std::ranges::any_of(
      processes, [](const auto& entry) { return entry.second.excerpt_from_ns.has_value(); });
}

LossTotals ScanResult::loss() const {
  LossTotals all;
  for (const auto& [number, process] : processes) {
    all.samples += process.loss.samples;
    all.collections += process.loss.collections;
    all.throttles += process.loss.throttles;
  }
  return all;
}

std::optional<CpuTotals> ScanResult::cpu() const {
  std::optional<CpuTotals> all;
  for (const auto& [number, process] : processes) {
    if (!process.cpu) continue;
    if (!all) all.emplace();
    all->cpu_ns += process.cpu->cpu_ns;
    all->unsampled_ns += process.cpu->unsampled_ns;
  }
  return all;
}

u64 ScanResult::count(Kind kind) const {
  u64 all = 0;
  for (const auto& [number, process] : processes) all += process.counts.by_kind[kind];
  return all;
}

std::optional<SamplingRate> ScanResult::sampling() const {
  std::optional<SamplingRate> last;
  for (const auto& [number, process] : processes) {
    if (process.sampling) last = process.sampling;
  }
  return last;
}

void ScanResult::add_log(const ScanResult& other) {
  ProcessFacts sum;
  for (const ScanResult* part : {&std::as_const(*this), &other}) {
    for (const auto& [number, process] : part->processes) sum.counts.add(process.counts);
    sum.loss = {sum.loss.samples + part->loss().samples,
                sum.loss.collections + part->loss().collections,
                sum.loss.throttles + part->loss().throttles};
  }
  sum.counts.first_ns = 0;
  sum.counts.last_ns = extent().length() + other.extent().length();
  if (const auto ours = cpu(), theirs = other.cpu(); ours && theirs)
    sum.cpu = {ours->cpu_ns + theirs->cpu_ns, ours->unsampled_ns + theirs->unsampled_ns};
  sum.sampling = sampling();
  processes = {{0, sum}};
  split_groups.clear();
  choice_note =
      fmt::format("This is the sum of {} logs, with one process of each.", human_count(++logs));
  Report about;
  other.annotate(about);
  constexpr std::size_t most_warnings = 20;
  for (std::string& warning : about.warnings) {
    if (later_warnings.size() < most_warnings) later_warnings.push_back(std::move(warning));
  }
}

void ScanResult::add_problems(const Diagnostics& found) {
  for (const Problem& problem : found.problems) {
    if (std::ranges::count(diagnostics.problems, problem) == 0)
      diagnostics.add(problem.offset, problem.message);
  }
  diagnostics.problem_count += found.problem_count - found.problems.size();
  std::ranges::stable_sort(diagnostics.problems, {}, &Problem::offset);
}

void ScanResult::annotate(Report& report) const {
  report.complete = report.complete && diagnostics.complete();
  for (std::string& warning : warnings_of(log_name, diagnostics))
    report.warnings.push_back(std::move(warning));
  report.complete = report.complete && later_warnings.empty();
  report.warnings.insert(report.warnings.end(), later_warnings.begin(), later_warnings.end());
  if (imported) {
    report.complete = report.complete && imported->problems.empty();
    report.warnings.insert(report.warnings.end(), imported->problems.begin(),
                           imported->problems.end());
    report.notes.insert(report.notes.end(), imported->notes.begin(), imported->notes.end());
  }
  if (!choice_note.empty()) report.notes.push_back(choice_note);
  if (window != Interval{}) {
    const Interval whole = whole_extent();
    report.notes.push_back(
        whole.touches(window)
            ? fmt::format("Only {} to {} is covered.", human_time(extent().start_ns),
                          human_time(extent().end_ns))
            : fmt::format("The window lies outside the log, which runs from {} to {}.",
                          human_time(whole.start_ns), human_time(whole.end_ns)));
  }
}

std::vector<std::string> warnings_of(const std::string& log_name, const Diagnostics& diagnostics) {
  constexpr std::size_t most_shown = 3;
  std::vector<std::string> lines;
  for (const Problem& problem : diagnostics.problems) {
    if (lines.size() == most_shown) break;
    lines.push_back(fmt::format("{}: at offset {}: {}", log_name, problem.offset, problem.message));
  }
  if (diagnostics.problem_count > most_shown) {
    lines.push_back(fmt::format("{}: {} more; `evtool info` lists them", log_name,
                                diagnostics.problem_count - most_shown));
  }
  return lines;
}

}  // namespace evtool::query
