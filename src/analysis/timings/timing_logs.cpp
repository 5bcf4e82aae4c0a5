#include "analysis/timings/timing_logs.hpp"

#include <fmt/format.h>

#include "analysis/timings/splices.hpp"
#include "analysis/timings/timing_text.hpp"
#include "base/text.hpp"
#include "query/scan.hpp"
#include "query/survey.hpp"
#include "rts/compiler.hpp"

namespace evtool::analysis {
namespace {

// Per process: what tells its modules from those of the same name in another, and how many cores it
// had.
struct Compilers {
  struct Compiler {
    std::string package;

    u32 capabilities = 0;
  };

  void on(const RawEvent& raw, const CapCreate& /*e*/) { ++all[raw.process].capabilities; }
  void on(const RawEvent& raw, const ProgramArgs& e) { name(raw, rts::package_among(e.args)); }
  void on(const RawEvent& raw, const CompiledPackage& e) { name(raw, e.name); }
  void name(const RawEvent& raw, std::string_view package) {
    if (!package.empty()) all[raw.process].package = package;
  }

  std::map<u32, Compiler> all;
};

// Where a log's processes and times were put among those of the others.
struct Placement {
  u32 process_base = 0;
  u64 shift_ns = 0;
  std::vector<query::CompilerPass> checks = {};  // Those long enough to have samples.
};

void separate_splices(const query::LogView& view, Placement& placed, TimingTotals& timings) {
  std::vector<query::CompilerPass> own = placed.checks;
  for (query::CompilerPass& pass : own) {
    pass.process -= placed.process_base;
    pass.time = {pass.time.start_ns - placed.shift_ns, pass.time.end_ns - placed.shift_ns};
  }
  const std::vector<u64> times = splice_times(view, own);
  view.log.close();
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (times[i] != 0) timings.move_to_splices(placed.checks[i], times[i]);
  }
}

void read_timing_logs(std::span<query::Log> logs, TimingTotals& timings) {
  const bool several = logs.size() > 1;
  std::optional<u64> earliest_unix_ns;
  std::vector<query::LogView> views;
  for (query::Log& log : logs) {
    // Splices may need a second scan.
    if (log.may_have_processes()) log.keep();
    views.push_back(query::select(log, query::Scope::all_processes));
    if (!several) continue;
    if (const auto start_unix_ns = log.survey().start_unix_ns)
      earliest_unix_ns = std::min(earliest_unix_ns.value_or(~u64{0}), *start_unix_ns);
    log.close();
  }
  std::map<u32, u64> ends_ns;
  u32 process_base = 0;
  u64 latest_ns = 0;
  std::vector<query::ScanResult>& results = timings.scans;
  std::vector<Placement> placements;
  for (const query::LogView& view : views) {
    query::Log& log = view.log;
    // A log without a wall clock follows the others.
    const auto start_unix_ns = several ? log.survey().start_unix_ns : std::nullopt;
    const u64 shift_ns = start_unix_ns
                             ? std::min(*start_unix_ns - earliest_unix_ns.value_or(0), u64{1} << 61)
                             : latest_ns;
    timings.marks.begin_log(process_base, shift_ns);
    Compilers compilers;
    results.push_back(query::scan(view, timings.marks, compilers));
    log.close();
    placements.push_back({process_base, shift_ns});
    for (const auto& [number, facts] : results.back().processes) {
      const Compilers::Compiler& compiler = compilers.all[number];
      const u32 process = process_base + number;
      const std::string fallback = several       ? std::string(base_name(log.name()))
                                   : number != 0 ? fmt::format("process {}", number)
                                                 : "";
      timings.packages[process] =
          timings.marks.names.intern(compiler.package.empty() ? fallback : compiler.package);
      timings.capabilities = std::max(timings.capabilities, compiler.capabilities);
      latest_ns = std::max(latest_ns, ends_ns[process] = facts.counts.last_ns + shift_ns);
    }
    if (!ends_ns.empty()) process_base = ends_ns.rbegin()->first + 1;
  }
  const auto add_pass = [&](const query::CompilerPass& pass) {
    constexpr u64 least_check_ns = 10'000'000;
    timings.add(pass);
    if (pass.depth != 0 || pass.module == 0 || pass.time.length() < least_check_ns ||
        timings.marks.names[pass.name] != rts::typechecker_pass)
      return;
    std::prev(std::ranges::upper_bound(placements, pass.process, {}, &Placement::process_base))
        ->checks.push_back(pass);
  };
  query::pair_passes(timings.marks, views[0].window, [&](u32 process) { return ends_ns[process]; },
                     {add_pass, [&](const query::PassGap& gap) { timings.add(gap); }});
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!placements[i].checks.empty() && results[i].count(kind_of<Sample>) != 0)
      separate_splices(views[i], placements[i], timings);
  }
}

void read_timing_texts(std::span<query::Log> logs, TimingTotals& timings) {
  TimingText text(timings);
  for (query::Log& log : logs) {
    const u64 found =
        log.text() != nullptr ? text.read(*log.text()->stream(), "") : text.read_folder(log.name());
    if (found == 0 && logs.size() > 1)
      timings.warnings.push_back(log.name() + ": it has no timings of GHC");
    timings.scans.push_back(query::scan(query::LogView(log)));
    log.close();
  }
  text.finish();
}

}  // namespace

std::shared_ptr<TimingTotals> read_timings(std::span<query::Log> logs, bool keeps_spans) {
  auto timings = std::make_shared<TimingTotals>(keeps_spans);
  (logs[0].imported() ? read_timing_texts : read_timing_logs)(logs, *timings);
  return timings;
}

}  // namespace evtool::analysis
