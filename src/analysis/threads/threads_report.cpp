#include "analysis/threads/threads_report.hpp"

#include <fmt/format.h>

#include "analysis/threads/counters.hpp"
#include "analysis/threads/scheduler.hpp"
#include "base/text.hpp"
#include "model/distribution.hpp"
#include "query/sorted_scan.hpp"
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

struct CapTotals {
  u64 count = 0;
  u64 running_ns = 0;
  u64 gc_ns = 0;
};

Table cap_table(Scheduler& scheduler, CapTotals& totals) {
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
    totals = {totals.count + 1, totals.running_ns + cap.running_ns, totals.gc_ns + cap.gc_ns};
    table.rows.push_back(
        {known_if(number != no_cap, number), cap.running_ns, known_if(scheduler.saw_gc, cap.gc_ns),
         known_if(scheduler.saw_gc, whole_ns - std::min(whole_ns, cap.running_ns + cap.gc_ns)),
         ratio(cap.running_ns, whole_ns)});
  });
  return table;
}

Table span_table(query::Marks& marks, Interval extent, Report& report) {
  struct Totals {
    Distribution lengths;
    u64 self_ns = 0;
    u64 unfinished = 0;
  };
  std::map<u32, Totals> by_name;
  u64 unfinished = 0;
  const u64 unmatched = query::pair_user_spans(marks, extent, [&](const query::Span& span) {
    Totals& totals = by_name[span.name];
    totals.lengths.add(span.time.length());
    totals.self_ns += span.self_ns;
    totals.unfinished += span.unfinished ? 1 : 0;
    unfinished += span.unfinished ? 1 : 0;
  });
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
  for (const auto& [name, totals] : by_name) {
    const Distribution& lengths = totals.lengths;
    table.rows.push_back({marks.names[name], lengths.count(), lengths.sum(), totals.self_ns,
                          lengths.percentile(50), lengths.percentile(90), lengths.percentile(99),
                          lengths.max(), totals.unfinished});
  }
  table.sort_by("total_ns");
  return table;
}

// Several threads that block again and again, for longer than they run, are queueing for something.
std::string contention(const Scheduler& scheduler) {
  constexpr u64 least_blocks = 100;
  std::string finding;
  u64 worst_ns = 0;
  for (const auto& [name, times] : scheduler.groups) {
    for (const u16 status : {stop::mvar, stop::mvar_read, stop::black_hole, stop::stm}) {
      const u64 waited_ns = times.blocked_on(status).total_ns;
      if (times.threads < 2 || times.blocked_on(status).count < least_blocks ||
          waited_ns <= std::max(worst_ns, times.running_ns))
        continue;
      worst_ns = waited_ns;
      finding = fmt::format(
          " {} {} blocked {} on {} and waited {} in all, against {} of running: look for "
          "contention.",
          human_count(times.threads),
          name.empty() ? "unlabelled threads" : "threads labelled " + name,
          counted(times.blocked_on(status).count, "time"), reason_name(status),
          human_time(waited_ns), human_time(times.running_ns));
    }
  }
  return finding;
}

// One handler, so that the hot loop makes one table look-up for each event.
struct ThreadHandlers {
  template <class E>
  requires Handles<Scheduler, E> || std::is_same_v<E, UserMsg>
  void on(const RawEvent& raw, const E& e) {
    if constexpr (Handles<Scheduler, E>) scheduler.on(raw, e);
    if constexpr (Handles<query::Marks, E>) marks.on(raw, e);
  }
  Scheduler& scheduler;
  query::Marks& marks;
};

// Left to itself in a large unit, the compiler makes a call for each field that it decodes.
[[gnu::flatten]] query::ScanResult follow_threads(query::SortedScan& sorted,
                                                  ThreadHandlers& handlers) {
  return sorted.run(handlers);
}

}  // namespace

Report threads_report(query::Log& log, std::size_t steps) {
  const query::LogView view = query::select(log, query::Scope::heaviest_process);
  Counters counters(view.window);
  query::SortedScan sorted(view, counters);
  const Interval extent = sorted.result().extent();
  query::Marks marks(query::Marks::user_spans);
  const auto shared_scheduler = std::make_shared<Scheduler>(extent, steps);
  Scheduler& scheduler = *shared_scheduler;
  ThreadHandlers handlers{scheduler, marks};
  const query::ScanResult scanned = follow_threads(sorted, handlers);
  scheduler.finish();
  ThreadTimes all;
  for (const auto& [name, times] : scheduler.groups) all.add(times);

  Report report;
  report.name = "threads";
  CapTotals caps;
  Table capabilities = cap_table(scheduler, caps);
  const bool scheduled = all.threads != 0 && !std::ranges::all_of(scheduler.threads, [](auto& t) {
                           return t.second.state == query::ThreadState::unknown;
                         });
  if (!scheduled) capabilities.rows.clear();
  report.tables = {thread_table(shared_scheduler, all),
                   std::move(capabilities),
                   group_table(scheduler),
                   blocked_table(all),
                   delay_table(scheduler),
                   span_table(marks, extent, report),
                   counters.ticky_table()};
  const double whole_ns = static_cast<double>(extent.length()) * static_cast<double>(caps.count);
  const double running = ratio(caps.running_ns, whole_ns);
  const double collecting = ratio(caps.gc_ns, whole_ns);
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
  counters.add_metrics(report.metrics);
  report.has_data =
      scheduled || !report.table("spans")->rows.empty() || !report.table("ticky")->rows.empty();
  if (scheduled) {
    const std::string rest =
        scheduler.saw_gc
            ? fmt::format(", collected for {} and sat idle for {}.", percent(collecting),
                          percent(std::max(0.0, 1 - running - collecting)))
            : ". The log has no GC events (trace class g) to split the rest into GC and idle time.";
    report.verdict = fmt::format(
        "{} ran Haskell for {} of {}{}{}",
        caps.count == 1 ? "The capability" : fmt::format("The {} capabilities", caps.count),
        percent(running), human_time(extent.length()), rest, contention(scheduler));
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
  marks.add_caveats(report, scanned.is_excerpt());
  scanned.annotate(report);
  return report;
}

}  // namespace evtool::analysis
