#include "analysis/info.hpp"

#include <fmt/format.h>

#include <ctime>

#include "analysis/validator.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"

namespace evtool {
namespace {

// Whether a payload decodes. Of a fixed-size type only one need be tried.
bool decodes(const RawEvent& event) {
  using Check = bool (*)(std::string_view);
  static constexpr auto checks =
      table_by_kind(Check{}, []<class E>(std::type_identity<E>) -> Check {
        return [](std::string_view payload) { return decode<E>(payload).has_value(); };
      });
  return event.kind == unknown_kind || checks[event.kind](event.payload);
}

class TypeCounts {
 public:
  explicit TypeCounts(Interval window) : window_(window) {
    for (Kind kind = 1; kind < event_infos.size(); ++kind) {
      const bool fixed = declaration(kind).size != variable_size;
      trust_[kind] = fixed || kind == kind_of<UserMsg> || kind == kind_of<UserMarker>;
    }
  }

  void see(const RawEvent& event) {
    if (!window_.contains(event.time_ns)) return;
    Count& count = counts_[event.kind];
    if (!count.proven) [[unlikely]] {
      if (!check(event)) return;
    }
    ++count.events;
  }

  [[nodiscard]] u64 count(Kind kind) const { return counts_[kind].events; }

  Diagnostics malformed;

 private:
  struct Count {
    u64 events = 0;
    bool proven = false;
  };

  bool check(const RawEvent& event) {
    if (decodes(event)) {
      counts_[event.kind].proven = trust_[event.kind];
      return true;
    }
    ++counts_[unknown_kind].events;
    malformed.add(event.offset, malformed_message(event));
    return false;
  }

  Interval window_;
  std::array<Count, event_infos.size()> counts_{};
  std::array<bool, event_infos.size()> trust_{};
};

Table type_table(const TypeCounts& tally) {
  std::map<std::string_view, u64> by_name;
  for (Kind kind = 0; kind < event_infos.size(); ++kind) {
    if (tally.count(kind) != 0) by_name[event_infos[kind].name] += tally.count(kind);
  }
  Table table{"by_type",
              "Events",
              {{"type", "type"}, {"count", "count", Unit::count, adds_up | with_bar}},
              10};
  table.form = TableForm::map;
  for (const auto& [name, count] : by_name) table.rows.push_back({name, count});
  table.sort_by("count");
  return table;
}

std::string command_line(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  quoted.reserve(words.size());
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

Table process_table(const Survey& survey) {
  Table table{"processes",
              "Processes",
              {{"pid", "pid"},
               {"parent_pid", "parent", Unit::none, data_only},
               {"name", "name"},
               {"rts", "runtime"},
               {"capabilities", "caps", Unit::count},
               {"events", "events", Unit::count, adds_up},
               {"samples", "samples", Unit::count, adds_up},
               {"ended", "ended"},
               {"exit_code", "", Unit::none, data_only},
               {"signal", "", Unit::none, data_only},
               {"command", "", Unit::none, data_only}},
              8};
  for (const auto& [number, process] : survey.processes) {
    if (number == 0 && !process.pid && process.name.empty()) continue;
    const ProcessExit exit = process.exit.value_or(ProcessExit{});
    table.rows.push_back(
        {process.pid, process.parent_pid, text_or_null(process.name), text_or_null(process.rts),
         known_if(process.capabilities != 0, process.capabilities), process.events,
         known_if(survey.format.has_value(), process.samples), process.ending(),
         known_if(exit.status_known != 0 && exit.signal == 0, exit.exit_code),
         known_if(exit.signal != 0, exit.signal), text_or_null(command_line(process.args))});
  }
  return table;
}

Cell utc_time(std::optional<u64> unix_ns) {
  std::tm parts{};
  const auto seconds = static_cast<std::time_t>(unix_ns.value_or(0) / 1'000'000'000);
  std::array<char, 32> text{};
  if (!unix_ns || gmtime_r(&seconds, &parts) == nullptr) return {};
  return std::string(text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts));
}

std::string suggestions(const TypeCounts& tally) {
  const auto has = [&]<class... Es>(TypeList<Es...>) {
    return (tally.count(kind_of<Es>) + ...) != 0;
  };
  std::vector<std::string_view> commands;
  if (has(TypeList<Sample, ProfSampleCostCentre, DebugSamples, InstrPtrSample>{}))
    commands.emplace_back("profile");
  if (has(TypeList<GcStart, GcDetails>{})) commands.emplace_back("gc-report");
  if (has(TypeList<HeapProfSampleString, HeapProfSampleCostCentre>{}))
    commands.emplace_back("heap");
  if (has(TypeList<RunThread, TickyCounterSample>{})) commands.emplace_back("threads");
  commands.emplace_back("decode");
  return fmt::format("Commands with something to show: {}.", join(commands, ", "));
}

struct Sampler {
  void on(const RawEvent& /*raw*/, const Sampling& e) {
    if (e.period == 0) return;
    const bool is_clock = e.event == "cpu-clock";
    description =
        fmt::format("{} every {} ({})", e.event.substr(),
                    is_clock ? human_time(e.period) : human_count(e.period), e.method.substr());
  }
  std::string description;
};

// One handler, so that the hot loop makes one table look-up for each event.
struct Overview : Survey, Sampler {
  using Sampler::on;
  using Survey::on;
};

}  // namespace

Report info_report(Log& log, bool validate) {
  log.select(Scope::all_processes);
  if (validate) log.keep();
  Overview survey;
  TypeCounts tally(log.window());
  log.scan(survey, tally);
  survey.finish();
  log.add_problems(tally.malformed);
  if (validate) check_sense(log);
  const Diagnostics& diagnostics = log.diagnostics();

  u64 events = 0;
  for (Kind kind = 0; kind < event_infos.size(); ++kind) events += tally.count(kind);
  std::string rts;
  for (const auto& [number, process] : survey.processes) {
    if (rts.empty()) rts = process.rts;
    if (survey.command.empty()) survey.command = process.args;
  }

  Report report;
  report.name = "info";
  const std::string state =
      diagnostics.complete()
          ? (validate ? "It is whole and makes sense." : "It is whole.")
          : fmt::format("It has {}.", counted(diagnostics.problem_count, "problem"));
  report.verdict = events == 0
                       ? "The log holds no events, so there is nothing to show. " + state
                       : fmt::format("The log holds {} over {}. {}", counted(events, "event"),
                                     human_time(log.extent().length()), state);
  const bool recorded = survey.format.has_value();
  report.metrics = {
      {"command", "Command", Unit::none, text_or_null(command_line(survey.command))},
      {"rts", "Runtime", Unit::none, text_or_null(rts), "the log has no RTS_IDENTIFIER event"},
      {"started", "Started", Unit::none, utc_time(survey.start_unix_ns)},
      {"sampling", "Sampling", Unit::none, text_or_null(survey.description)},
      {"events", "Events", Unit::count, events},
      {"size_bytes", "Size", Unit::bytes, log.size()},
      {"duration_ns", "Duration", Unit::ns, known_if(events != 0, log.extent().length())},
      {"format", "Format", Unit::none, survey.format},
      {"samples_lost", log.loss().samples != 0 ? "Samples lost" : "", Unit::count,
       known_if(recorded, log.loss().samples.value)},
      {"lost_bytes", diagnostics.bytes_lost != 0 ? "Bytes lost" : "", Unit::bytes,
       diagnostics.bytes_lost},
      {"problem_count", "", Unit::count, diagnostics.problem_count},
  };
  Table problems{"problems", "Problems", {{"offset", "offset"}, {"message", ""}}, 20};
  problems.form = TableForm::prose;
  for (const Problem& problem : diagnostics.problems)
    problems.rows.push_back({problem.offset, problem.message});
  report.tables = {type_table(tally), process_table(survey), std::move(problems)};
  report.has_data = events != 0;
  if (report.has_data) report.notes.push_back(suggestions(tally));
  log.annotate(report);
  return report;
}

}  // namespace evtool
