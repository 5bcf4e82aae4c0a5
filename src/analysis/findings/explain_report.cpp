#include "analysis/findings/explain_report.hpp"

#include <fmt/format.h>

#include "analysis/findings/rules.hpp"
#include "analysis/profile/profile_report.hpp"
#include "analysis/timings/timing_totals.hpp"
#include "base/escape.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

Table finding_table(const Findings& findings, const std::string& log_name) {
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
  const std::string log = shell_word(log_name.starts_with('-') ? "./" + log_name : log_name);
  for (const Finding& finding : findings) {
    const OwnCost place = finding.place.value_or(OwnCost{});
    table.rows.push_back(
        {finding.rule, finding.evidence, finding.action, text_or_null(finding.flag),
         fmt::format("evtool {} {}", finding.command, log), text_or_null(place.name),
         text_or_null(place.file), known_if(place.line != 0, place.line), finding.is_fault,
         finding.summary});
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
    table.rows.push_back(
        {cost.weight.share_of(whole), cost.weight.amount, cost.name,
         known_if(cost.line != 0, fmt::format("{}:{}", base_name(cost.file), cost.line))});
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
    if (!costs.empty() && costs[0].line == 0)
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

Report explain_report(query::Log& log, const std::optional<Pattern>& own_code) {
  Evidence evidence(log, sparkline_steps, own_code);
  Findings findings = gc_findings(evidence);
  find_thread_faults(evidence, findings);

  const TimeSplit split(evidence);
  find_costly_code(evidence, split, findings);
  find_slow_compilation(evidence, findings);

  Report report;
  report.name = "explain";
  const bool is_timed = split.elapsed_ns != 0 || !log.imported();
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
  report.tables = {
      split_table(split),
      own_function_table(find_rule(findings, "waiting") != nullptr ? nullptr
                                                                   : evidence.profile("cpu")),
      finding_table(findings, log.name())};
  report.csv_table = "findings";
  if (is_timed && split.elapsed_ns == 0 && evidence.scanned().window != Interval{}) {
    report.tables[0].rows.clear();
    report.set_empty("no event is in this window of time.");
  } else if (findings.empty() && report.table("time")->rows.empty() && !log.imported()) {
    report.set_empty(
        "the log has no samples, collections or scheduler events. Use `evtool record`.");
  } else {
    add_open_questions(report.notes, evidence, findings);
  }
  if (const TimingTotals* timings = evidence.timings()) {
    report.warnings = timings->warnings;
    report.complete = timings->unread_lines == 0;
  }
  evidence.scanned().annotate(report);
  return report;
}

}  // namespace evtool::analysis
