#include <fmt/format.h>

#include "analysis/profile/profile_report.hpp"
#include "analysis/timeline/read_timeline.hpp"
#include "cli/common.hpp"
#include "cli/filters.hpp"
#include "output/exports/stacks.hpp"
#include "output/exports/trace.hpp"
#include "query/log_view.hpp"
#include "query/survey.hpp"

namespace evtool::cli {
namespace {

std::string format_of(const Arguments& arguments) {
  if (arguments.has("--format")) return arguments.text("--format");
  constexpr std::array<std::pair<const char*, const char*>, 5> endings{
      {{".pb.gz", "pprof"},
       {".pprof", "pprof"},
       {"speedscope.json", "speedscope"},
       {".folded", "folded"},
       {".json", "trace"}}};
  for (const auto& [ending, format] : endings) {
    if (arguments.text("--output").ends_with(ending)) return format;
  }
  throw UsageError("choose a --format: pprof, speedscope, folded or trace");
}

query::ScanResult export_trace(query::Log& log, output::OutputBuffer& out) {
  constexpr std::size_t thread_tracks = 2000;
  output::TraceWriter trace(out);
  const analysis::TimelineResult timeline = analysis::read_timeline(log, trace, thread_tracks);
  if (!timeline.shows_all_threads)
    say(fmt::format("only the first {} threads have a track; choose others with --from",
                    human_count(thread_tracks)));
  trace.finish();
  return timeline.scanned;
}

query::ScanResult export_profile(query::Log& log, const std::string& format,
                                 analysis::ProfileOptions options, output::OutputBuffer& out) {
  constexpr std::size_t speedscope_steps = 10'000;
  options.steps = format == "speedscope" ? speedscope_steps : 0;
  const query::Survey& survey = log.survey();
  const analysis::LoadedProfile loaded = analysis::read_profile(log, options);
  if (loaded.profile.weight().count == 0) say(analysis::profile_report(loaded, {}).verdict);
  const model::Interval extent = loaded.scanned.extent();
  output::RunInfo run{query::select(log, query::Scope::heaviest_process).program_name(),
                      survey.start_unix_ns, extent.length()};
  if (run.start_unix_ns) *run.start_unix_ns += extent.start_ns;
  if (format == "pprof") output::write_pprof(loaded.profile, run, out);
  if (format == "speedscope") output::write_speedscope(loaded.profile, run, out);
  if (format == "folded") output::write_folded(loaded.profile, out);
  const model::Measure& measure = loaded.profile.measure;
  if (format == "folded" && measure.is_weighted())
    say(fmt::format("the numbers measure {} in {}, which a folded file cannot say itself",
                    measure.name, unit_name(measure.unit)));
  return loaded.scanned;
}

int run_export(const Arguments& arguments) {
  const std::string format = format_of(arguments);
  for (const Option& option : sample_options()) {
    if (format == "trace" && arguments.has(option.name))
      throw UsageError(option.name + " chooses among samples, which a trace does not hold");
  }
  query::Log log = open_log(arguments);
  const auto output = open_output(arguments, {log.name()});
  if (format == "pprof") refuse_terminal(*output);
  output::OutputBuffer out(*output);
  const query::ScanResult scanned =
      format == "trace" ? export_trace(log, out)
                        : export_profile(log, format, profile_options(arguments), out);
  out.flush();
  output->commit();
  model::Report about;
  scanned.annotate(about);
  for (const std::string& note : about.notes) say(note);
  return status_after(about.warnings, arguments);
}

}  // namespace

Command export_command() {
  const Option format = Option{"--format", "FORMAT", "Default: by the ending of -o"}.one_of(
      {"pprof", "speedscope", "folded", "trace"});
  return {"export",
          "Write the log for pprof, speedscope, flamegraph.pl or Perfetto",
          {"evtool export --format pprof -o cpu.pb.gz", "evtool export --format folded --no-gc",
           "evtool export --format trace --to 200ms -o trace.json"},
          Options{log_argument(), format, output_option()} + selection_options() +
              sample_options() + Options{strict_option()},
          run_export};
}

}  // namespace evtool::cli
