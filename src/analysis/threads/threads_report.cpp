#include "analysis/threads/threads_report.hpp"

#include <fmt/format.h>

#include "analysis/findings/rules.hpp"
#include "base/text.hpp"
#include "model/distribution.hpp"
#include "query/spans/user_spans.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

std::string_view reason_name(std::size_t status) {
  std::string_view name = stop_status_names.at(status);
  strip_prefix(name, "blocked_on_");
  return name;
}

// By time, or by count for a thread that blocked at the very end.
std::optional<std::size_t> main_reason(const ThreadTimes& times) {
  std::optional<std::size_t> best;
  const auto weight = [&](std::size_t i) {
    return std::pair(times.blocked_on(i).total_ns, times.blocked_on(i).count);
  };
  for (std::size_t i = 0; i < stop_status_names.size(); ++i) {
    if (weight(i) > (best ? weight(*best) : std::pair<u64, u64>())) best = i;
  }
  return best;
}

void add_time_columns(Table& table) {
  table.columns.insert(table.columns.end(),
                       {{"running_ns", "running", Unit::ns, adds_up | with_bar},
                        {"runnable_ns", "runnable", Unit::ns, adds_up},
                        {"gc_ns", "", Unit::ns, data_only},
                        {"blocked_ns", "blocked", Unit::ns, adds_up},
                        {"blocked_on", "mostly on"},
                        {"migrations", "moves", Unit::count, adds_up},
                        {"max_delay_ns", "", Unit::ns, data_only}});
}

void add_time_cells(Row& row, const ThreadTimes& times) {
  const auto reason = main_reason(times);
  row.insert(row.end(),
             {times.running_ns, times.runnable_ns, times.gc_ns, times.blocked_total_ns(),
              reason ? Cell(reason_name(*reason)) : Cell(), times.migrations, times.max_delay_ns});
}

// With a column for each reason that occurs in the log.
Table thread_table(const std::shared_ptr<const Scheduler>& scheduler, const ThreadTimes& all) {
  Table table{"threads", "Threads", {{"id", "id"}, {"label", "label"}}, 10, Showing::on_request};
  add_time_columns(table);
  std::vector<std::size_t> reasons;
  for (std::size_t i = 0; i < stop_status_names.size(); ++i) {
    if (all.blocked_on(i).count + all.blocked_on(i).total_ns == 0) continue;
    reasons.push_back(i);
    table.columns.push_back(
        {fmt::format("blocked_on_{}_ns", reason_name(i)), "", Unit::ns, data_only});
  }
  auto order = std::make_shared<std::vector<const std::pair<const u32, Scheduler::Thread>*>>();
  for (const auto& entry : scheduler->threads) {
    if (entry.second.times.threads != 0) order->push_back(&entry);
  }
  std::stable_sort(order->begin(), order->end(), [](const auto* a, const auto* b) {
    return a->second.times.running_ns > b->second.times.running_ns;
  });
  if (order->empty()) return table;
  // The rows of a million threads would take a gigabyte, so each is made as it is written.
  table.stream = [scheduler, order, reasons](const RowVisitor& visit) {
    for (const auto* entry : *order) {
      const Scheduler::Thread& thread = entry->second;
      Row row{entry->first, text_or_null(scheduler->labels[thread.label])};
      add_time_cells(row, thread.times);
      for (const std::size_t reason : reasons)
        row.emplace_back(thread.times.blocked_on(reason).total_ns);
      visit(row);
    }
  };
  return table;
}

Table group_table(const Scheduler& scheduler) {
  Table table{"groups",
              "Threads by label",
              {{"name", "label"}, {"threads", "threads", Unit::count, adds_up}},
              5};
  add_time_columns(table);
  for (const auto& [name, times] : scheduler.groups)
    add_time_cells(table.rows.emplace_back(Row{name.empty() ? "(no label)" : name, times.threads}),
                   times);
  table.sort_by("running_ns");
  return table;
}

Table blocked_table(const ThreadTimes& all) {
  Table table{"blocked",
              "Blocked, summed over threads",
              {{"name", "on"},
               {"count", "times", Unit::count, adds_up},
               {"total_ns", "total", Unit::ns, adds_up | with_bar}},
              0,
              Showing::on_request};
  for (std::size_t i = 0; i < stop_status_names.size(); ++i) {
    if (all.blocked_on(i).count + all.blocked_on(i).total_ns != 0)
      table.rows.push_back({reason_name(i), all.blocked_on(i).count, all.blocked_on(i).total_ns});
  }
  table.sort_by("total_ns");
  return table;
}

Table delay_table(const Scheduler& scheduler) {
  Table table{"delays",
              "Longest waits from runnable to running, less GC",
              {{"delay_ns", "wait", Unit::ns},
               {"start_ns", "from", Unit::ns},
               {"cap", "cap"},
               {"thread", "thread"},
               {"label", "label"}},
              10,
              Showing::on_request};
  table.rest = Rest::dropped;
  for (const Scheduler::Delay& delay : scheduler.delays) {
    table.rows.push_back({delay.length_ns, delay.start_ns, delay.cap, delay.thread,
                          text_or_null(scheduler.labels[delay.label])});
  }
  return table;
}

Table cap_table(Scheduler& scheduler) {
  Table table{"capabilities",
              "Capabilities",
              {{"cap", "cap"},
               {"running_ns", "running", Unit::ns, adds_up | with_bar},
               {"gc_ns", "GC", Unit::ns, adds_up},
               {"idle_ns", "idle", Unit::ns, adds_up},
               {"utilisation", "busy", Unit::fraction}},
              4};
  const u64 whole_ns = scheduler.extent().length();
  scheduler.caps.for_each([&](u16 number, const Scheduler::Cap& cap) {
    if (!cap.exists) return;

    table.rows.push_back(
        {known_if(number != no_cap, number), cap.running_ns, known_if(scheduler.saw_gc, cap.gc_ns),
         known_if(scheduler.saw_gc, whole_ns - std::min(whole_ns, cap.running_ns + cap.gc_ns)),
         ratio(cap.running_ns, whole_ns)});
  });
  // Text leaves some out, which should be the idle ones.
  if (table.rows.size() > table.text_rows + 1) table.sort_by("running_ns");
  return table;
}

Table span_table(query::Marks& marks, Interval extent, Report& report) {
  // A log may have a million names with one span each, so this is kept small.
  struct Totals {
    std::string name;
    u64 total_ns = 0;
    u64 self_ns = 0;
    u32 unfinished = 0;
    bool is_seen = false;
    std::unique_ptr<Distribution> lengths;  // From the second span on.
  };
  const auto by_name = std::make_shared<std::vector<Totals>>(marks.names.size());
  u64 unfinished = 0;
  const u64 unmatched = query::pair_user_spans(marks, extent, [&](const query::Span& span) {
    Totals& totals = (*by_name)[span.name];
    if (!totals.is_seen) {
      totals.is_seen = true;
      totals.name = marks.names[span.name];
    } else {
      if (!totals.lengths)
        (totals.lengths = std::make_unique<Distribution>())->add(totals.total_ns);
      totals.lengths->add(span.time.length());
    }
    totals.total_ns += span.time.length();
    totals.self_ns += span.self_ns;
    totals.unfinished += span.unfinished ? 1 : 0;
    unfinished += span.unfinished ? 1 : 0;
  });
  std::erase_if(*by_name, [](const Totals& totals) { return !totals.is_seen; });
  std::ranges::stable_sort(*by_name, std::greater<>(), &Totals::total_ns);
  if (unmatched + unfinished != 0) {
    report.notes.push_back(fmt::format("Spans: {} had no STOP and ran to the end; {} had no START.",
                                       counted(unfinished, "START"), counted(unmatched, "STOP")));
  }
  Table table{"spans",
              "Spans",
              {{"name", "span"},
               {"count", "count", Unit::count, adds_up},
               {"total_ns", "total", Unit::ns},
               {"self_ns", "self", Unit::ns, adds_up},
               {"p50_ns", "p50", Unit::ns},
               {"p90_ns", "p90", Unit::ns},
               {"p99_ns", "p99", Unit::ns},
               {"max_ns", "max", Unit::ns},
               {"unfinished", "", Unit::count, data_only}},
              5};
  const auto make_rows = [by_name](const RowVisitor& visit) {
    for (const Totals& totals : *by_name) {
      const auto percentile = [&](u64 percent) {
        return totals.lengths ? totals.lengths->percentile(percent) : totals.total_ns;
      };
      visit({totals.name, totals.lengths ? totals.lengths->count() : 1, totals.total_ns,
             totals.self_ns, percentile(50), percentile(90), percentile(99), percentile(100),
             totals.unfinished});
    }
  };
  if (by_name->size() > Scheduler::most_threads) {
    table.stream = make_rows;
  } else {
    make_rows([&](const Row& row) { table.rows.push_back(row); });
  }
  return table;
}

}  // namespace

Report threads_report(query::Log& log) {
  Evidence evidence(log);
  return threads_report(evidence);
}

Report threads_report(Evidence& evidence) {
  LoggedThreads& threads = evidence.threads();
  Scheduler& scheduler = *threads.scheduler;
  const ThreadTimes& all = threads.all;
  const Interval extent = scheduler.extent();
  Findings findings;
  find_thread_faults(evidence, findings);

  Report report;
  report.name = "threads";
  Table capabilities = cap_table(scheduler);
  const bool scheduled = threads.has_scheduler_events;
  if (!scheduled) capabilities.rows.clear();
  report.tables = {thread_table(threads.scheduler, all),
                   std::move(capabilities),
                   group_table(scheduler),
                   blocked_table(all),
                   delay_table(scheduler),
                   span_table(threads.marks, extent, report),
                   threads.counters.ticky_table()};
  const double whole_ns =
      static_cast<double>(extent.length()) * static_cast<double>(threads.capabilities);
  const double running = ratio(all.running_ns, whole_ns);
  const double collecting = ratio(threads.collecting_ns, whole_ns);
  report.metrics = {
      {"elapsed_ns", "Elapsed", Unit::ns, extent.length()},
      {"thread_count", "Threads", Unit::count, known_if(scheduled, all.threads),
       "the log has no scheduler events (trace class s)"},
      {"utilisation", "", Unit::fraction, known_if(scheduled, running)},
      {"running_ns", "", Unit::ns, known_if(scheduled, all.running_ns)},
      {"runnable_ns", "", Unit::ns, known_if(scheduled, all.runnable_ns)},
      {"blocked_ns", "", Unit::ns, known_if(scheduled, all.blocked_total_ns())},
      {"max_delay_ns", "Longest wait to run", Unit::ns, known_if(scheduled, all.max_delay_ns)},
      {"migrations", "Migrations", Unit::count, known_if(scheduled, all.migrations)},
  };
  threads.counters.add_metrics(report.metrics);
  report.has_data = scheduled || !report.table("spans")->rows.empty() ||
                    report.table("spans")->stream || !report.table("ticky")->rows.empty();
  if (scheduled) {
    const std::string rest =
        scheduler.saw_gc
            ? fmt::format(", collected for {} and sat idle for {}.", percent(collecting),
                          percent(std::max(0.0, 1 - running - collecting)))
            : ". The log has no GC events (trace class g) to split the rest into GC and idle time.";
    report.verdict = fmt::format("{} ran Haskell for {} of {}{}{}",
                                 threads.capabilities == 1
                                     ? "The capability"
                                     : fmt::format("The {} capabilities", threads.capabilities),
                                 percent(running), human_time(extent.length()), rest,
                                 findings.empty() ? "" : " " + findings[0].summary);
    report.series.push_back(make_series("running", "Capabilities running", Unit::count, extent,
                                        scheduler.busy.zero_filled()));
  } else {
    const std::string why =
        "scheduler events are in the log. Use `evtool record`, or +RTS -l with the trace class s.";
    report.verdict = "No " + why;
    if (!report.has_data) report.set_empty("no " + why);
  }
  if (scheduler.threads_folded != 0)
    report.notes.push_back(fmt::format("{} are counted only in their groups.",
                                       counted(scheduler.threads_folded, "finished thread")));
  for (const Finding& finding : findings)
    report.notes.push_back(finding.evidence + " " + finding.action);
  threads.marks.add_caveats(report, threads.scanned.is_excerpt());
  threads.scanned.annotate(report);
  return report;
}

}  // namespace evtool::analysis
