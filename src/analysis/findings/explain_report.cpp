#include "analysis/findings/explain_report.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <ranges>

#include "analysis/findings/rules.hpp"
#include "analysis/profile/profile_report.hpp"
#include "analysis/timings/timing_totals.hpp"
#include "base/escape.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

// As a shell takes it.
std::string word_for_log(const std::string& name) {
  if (name == "stdin" && !std::filesystem::exists(name)) return "-";
  return shell_word(name.starts_with('-') ? "./" + name : name);
}

std::string selection_words(const query::Selection& chosen) {
  std::string words;
  for (const auto& [option, value] :
       {std::pair{"--process", chosen.process}, {"--from", chosen.from}, {"--to", chosen.to}}) {
    if (!value.empty()) words += fmt::format(" {} {}", option, shell_word(value));
  }
  return words;
}

std::string words_for_logs(const std::vector<std::string>& names) {
  constexpr std::size_t most_named = 5;
  if (names.size() > most_named) return "LOG...";
  std::vector<std::string> words(names.size());
  std::ranges::transform(names, words.begin(), word_for_log);
  return join(words, " ");
}

Table finding_table(const Findings& findings, const std::string& selection) {
  Table table{"findings",
              "Findings",
              {{"rule", "", Unit::none, data_only},
               {"evidence", ""},
               {"action", ""},
               {"flag", "", Unit::none, data_only},
               {"command", "More:"},
               {"function", "", Unit::none, data_only},
               {"file", "", Unit::none, data_only},
               {"line", "", Unit::none, data_only},
               {"is_fault", "", Unit::none, data_only},
               {"summary", "", Unit::none, data_only}}};
  table.form = TableForm::prose;

  for (const Finding& finding : findings) {
    const OwnCost place = finding.place.value_or(OwnCost{});
    table.rows.push_back(
        {finding.rule, finding.evidence, finding.action, text_or_null(finding.flag),
         fmt::format("evtool {} {}{}", finding.command, finding.logs, selection),
         text_or_null(place.name), text_or_null(place.file), known_if(place.line != 0, place.line),
         finding.is_fault, finding.summary});
  }
  return table;
}

Table split_table(const TimeSplit& split) {
  Table table{"time",
              "",
              {{"share", "share", Unit::fraction, adds_up | with_bar},
               {"wall_ns", "time", Unit::ns, adds_up},
               {"name", "went to"}}};
  const auto add = [&](const char* name, std::optional<u64> ns) {
    if (ns) table.rows.push_back({ratio(*ns, split.elapsed_ns), *ns, name});
  };
  add("your code", split.own_ns);
  if (split.running_ns)
    add(split.own_ns ? "libraries and the runtime" : "running",
        *split.running_ns - split.own_ns.value_or(0));
  add("GC", split.gc_ns);
  add("waiting", split.waiting_ns);
  if (!split.running_ns && split.gc_ns) add("running or waiting", split.elapsed_ns - *split.gc_ns);
  return table;
}

Table own_function_table(const LoadedProfile* cpu) {
  constexpr std::size_t most = 3;
  Table table{"functions",
              "",
              {{"share", "CPU", Unit::fraction, with_bar},
               {"cpu_ns", "time", Unit::ns},
               {"name", "your function, with its library calls"},
               {"location", "where"}}};
  if (cpu == nullptr) return table;
  const Weight whole = cpu->profile.weight();
  for (const OwnCost& cost : own_costs(own_profile(cpu->profile))) {
    if (table.rows.size() == most || cost.weight.share_of(whole) < 0.01 || cost.weight.count < 5)
      break;
    table.rows.push_back({cost.weight.share_of(whole), cost.weight.amount, cost.name,
                          text_or_null(short_place(cost.file, cost.line))});
  }
  return table;
}

// What the log cannot tell, and how to get one that can.
void add_open_questions(std::vector<std::string>& notes, Evidence& evidence,
                        const Findings& findings) {
  const GcSummary& gc = evidence.gc().summary;
  const LoadedProfile* cpu = evidence.profile("cpu");
  const auto has = [&](const char* rule) { return find_rule(findings, rule) != nullptr; };
  // The compiler's own functions are no use to those who wait for it.
  if (evidence.timings() != nullptr) return;
  if (cpu == nullptr && !evidence.has<Sampling>())
    notes.emplace_back("Which functions take the time? `evtool record` adds samples.");
  if (cpu != nullptr && !has("waiting") && cpu->profile.source == sample_sources[0]) {
    const std::vector<OwnCost> costs = own_costs(own_profile(cpu->profile));
    // With -g too, code that was only specialised into a function has no line.
    if (!costs.empty() &&
        std::ranges::all_of(costs, [](const OwnCost& cost) { return cost.line == 0; }))
      notes.push_back(fmt::format("Which line is it? {}", debug_build_advice));
  }
  if (is_costly(gc.all.pauses.sum(), gc) && !has("forced_gc") && !has("idle_gc") &&
      evidence.profile("alloc") == nullptr)
    notes.emplace_back("Who allocates what GC copies? Record with --alloc.");
  if ((has("contention") || (has("safe_point") && !find_rule(findings, "safe_point")->place)) &&
      evidence.profile("wall") == nullptr)
    notes.emplace_back("In which function is that? Record with --wall.");
}

}  // namespace

struct Explanation::Sum {
  TimeSplit split;
  std::optional<LoadedProfile> cpu;
  std::map<std::string, std::pair<Finding, u64>> worst;  // By rule, with the number of logs.
  Findings first;                                        // All of the first log's.
  std::string selection;
  std::vector<std::string> questions;
  std::vector<std::string> warnings;
  bool has_text = false;
  bool lacks_timings = false;
};

void Explanation::add(query::Log& log) {
  Evidence evidence(log, sparkline_steps, own_code_);
  add(evidence);
}

void Explanation::add(Evidence& evidence) {
  const query::Log& log = evidence.log();
  Findings findings = gc_findings(evidence);
  find_thread_faults(evidence, findings);
  const TimeSplit split(evidence);
  find_costly_code(evidence, split, findings);
  find_slow_compilation(evidence, findings);
  for (Finding& finding : findings) finding.logs = word_for_log(log.name());

  if (sum_) {
    sum_->split.add(split);
  } else {
    sum_ = std::make_shared<Sum>(
        Sum{split, {}, {}, findings, selection_words(log.selection()), {}, {}});
    add_open_questions(sum_->questions, evidence, findings);
  }
  for (const Finding& finding : findings) {
    auto& [worst, count] = sum_->worst[finding.rule];
    if (count++ == 0 || finding.cost > worst.cost) worst = finding;
  }
  sum_->has_text = sum_->has_text || log.imported();
  if (const TimingTotals* timings = evidence.timings();
      timings != nullptr && timings->unread_lines != 0) {
    sum_->warnings = timings->warnings;
    sum_->lacks_timings = true;
  }
  LoadedProfile cpu = evidence.take_profile("cpu");
  cpu.scanned = evidence.scanned();
  add_profile(sum_->cpu, std::move(cpu));
}

Report Explanation::report(const std::vector<std::string>& given) const {
  const TimeSplit& split = sum_->split;
  const LoadedProfile& cpu = sum_->cpu.value();
  const u64 logs = cpu.scanned.logs;
  Findings findings = logs == 1 ? sum_->first : Findings();
  for (auto [finding, count] : sum_->worst | std::views::values) {
    if (logs == 1 || finding.rule == "hot_function") continue;
    const std::string where =
        fmt::format("In {} of {} logs", human_count(count), human_count(logs));
    finding.summary = fmt::format("{}: {}", where, finding.summary);
    finding.evidence = fmt::format("{}, and most in {}: {}", where, finding.logs, finding.evidence);
    finding.cost *= ratio(count, logs);
    add_finding(findings, std::move(finding));
  }
  const bool mostly_waits =
      is_mostly_waiting(split.elapsed_ns - split.waiting_ns.value_or(0), split.elapsed_ns);
  if (auto hot = logs > 1 && !mostly_waits ? hot_function(&cpu, split) : std::nullopt) {
    hot->logs = words_for_logs(given);
    add_finding(findings, std::move(hot));
  }

  Report report;
  report.name = "explain";
  const bool is_timed = split.elapsed_ns != 0 || !sum_->has_text;
  report.verdict = !findings.empty() ? findings[0].summary
                   : is_timed        ? fmt::format("No single cause stands out in this run of {}.",
                                                   human_time(split.elapsed_ns))
                                     : "No single cause stands out.";
  report.metrics = {{"elapsed_ns", "", Unit::ns, known_if(is_timed, split.elapsed_ns)},
                    {"running_ns", "", Unit::ns, split.running_ns,
                     "the log has neither samples nor scheduler events"},
                    {"own_code_ns", "", Unit::ns, split.own_ns, "the log has no CPU samples"},
                    {"gc_ns", "", Unit::ns, split.gc_ns, "no garbage collection is in the log"},
                    {"waiting_ns", "", Unit::ns, split.waiting_ns,
                     "the log has neither samples nor scheduler events"}};
  report.tables = {split_table(split), own_function_table(mostly_waits ? nullptr : &cpu),
                   finding_table(findings, sum_->selection)};
  report.csv_table = "findings";
  if (is_timed && split.elapsed_ns == 0 && cpu.scanned.window != Interval{}) {
    report.tables[0].rows.clear();
    report.set_empty("no event is in this window of time.");
  } else if (findings.empty() && report.table("time")->rows.empty() && !sum_->has_text) {
    report.set_empty(
        "the log has no samples, collections or scheduler events. Use `evtool record`.");
  } else {
    report.notes = sum_->questions;
  }
  report.warnings = sum_->warnings;
  report.complete = !sum_->lacks_timings;
  cpu.scanned.annotate(report);
  return report;
}

}  // namespace evtool::analysis
