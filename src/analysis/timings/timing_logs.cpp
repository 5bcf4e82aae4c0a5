#include "analysis/timings/timing_logs.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "query/scan.hpp"
#include "query/survey.hpp"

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
  void on(const RawEvent& raw, const ProgramArgs& e) {
    for (const std::string_view flag : {"-this-unit-id", "-package-name", "-odir", "-outputdir"}) {
      const auto at = std::ranges::find(e.args, flag);
      if (at == e.args.end() || at + 1 == e.args.end() || at[1] == "main") continue;
      std::string_view name = at[1];
      strip_suffix(name, "/");
      name = base_name(name);
      // Cabal's own decorations.
      strip_suffix(name, "-tmp");
      strip_suffix(name, "-inplace");
      all[raw.process].package = name;
      return;
    }
  }

  std::map<u32, Compiler> all;
};

}  // namespace

std::vector<query::ScanResult> read_timing_logs(std::span<query::Log> logs, TimingTotals& timings) {
  const bool several = logs.size() > 1;
  std::optional<u64> earliest_unix_ns;
  std::vector<query::LogView> views;
  for (query::Log& log : logs) {
    views.push_back(query::select(log, query::Scope::all_processes));
    if (!several || !log.survey().start_unix_ns) continue;
    earliest_unix_ns =
        std::min(earliest_unix_ns.value_or(~u64{0}), log.survey().start_unix_ns.value_or(0));
  }
  std::map<u32, u64> ends_ns;
  u32 process_base = 0;
  u64 latest_ns = 0;
  std::vector<query::ScanResult> results;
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
  query::pair_passes(timings.marks, views[0].window, [&](u32 process) { return ends_ns[process]; },
                     {[&](const query::CompilerPass& pass) { timings.add(pass); },
                      [&](const query::PassGap& gap) { timings.add(gap); }});
  return results;
}

}  // namespace evtool::analysis
