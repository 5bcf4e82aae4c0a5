#include "analysis/threads/counters.hpp"

#include <fmt/format.h>

namespace evtool::analysis {

using namespace model;

void Counters::on(const RawEvent& raw, const SparkCounters& e) {
  if (raw.time_ns < window_.start_ns) sparks_[raw.cap].before = e;
  if (raw.time_ns <= window_.end_ns) sparks_[raw.cap].latest = e;
}

void Counters::on(const RawEvent& raw, const TickyCounterSample& e) {
  if (!window_.contains(raw.time_ns)) return;
  Ticky& counter = ticky_[e.counter];
  counter.entries += e.entries;
  counter.allocs += e.allocs;
  counter.allocd += e.allocd;
}

std::optional<SparkCounters> Counters::sparks() {
  std::optional<SparkCounters> all;
  sparks_.for_each([&](u16 /*cap*/, const Sparks& cap) {
    if (!cap.latest) return;
    SparkCounters& sum = all ? *all : all.emplace();
    for (const auto field :
         {&SparkCounters::created, &SparkCounters::converted, &SparkCounters::dud,
          &SparkCounters::overflowed, &SparkCounters::gcd, &SparkCounters::fizzled})
      sum.*field += (*cap.latest).*field - cap.before.*field;
  });
  if (all) all->created += all->dud + all->overflowed;
  return all;
}

void Counters::add_metrics(std::vector<Metric>& metrics) {
  const std::optional<SparkCounters> all = sparks();
  const auto total = [&](u64 SparkCounters::*field) {
    return all ? std::optional((*all).*field) : std::nullopt;
  };
  const auto created = total(&SparkCounters::created);
  const auto add = [&](const std::string& name, std::optional<u64> value) {
    metrics.push_back({"sparks." + name,
                       created > 0 ? "Sparks " + (name == "gcd" ? "GC'd" : name) : "", Unit::count,
                       value});
  };
  add("created", created);
  add("converted", total(&SparkCounters::converted));
  add("dud", total(&SparkCounters::dud));
  add("overflowed", total(&SparkCounters::overflowed));
  add("gcd", total(&SparkCounters::gcd));
  add("fizzled", total(&SparkCounters::fizzled));
  metrics.push_back({"tasks.created", "Tasks created", Unit::count,
                     known_if(tasks_created_ != 0, tasks_created_)});
  metrics.push_back(
      {"tasks.migrations", "", Unit::count, known_if(tasks_created_ != 0, task_migrations_)});
}

Table Counters::ticky_table() const {
  Table table{"ticky",
              "Ticky counters",
              {{"entries", "entries", Unit::count, adds_up},
               {"alloc_bytes", "allocates", Unit::bytes, adds_up | with_bar},
               {"allocd_bytes", "is allocated", Unit::bytes, adds_up},
               {"name", "counter"}},
              8};
  for (const auto& [id, counter] : ticky_) {
    if (counter.entries + counter.allocs + counter.allocd == 0) continue;
    table.rows.push_back({counter.entries, counter.allocs, counter.allocd,
                          counter.name.empty() ? fmt::format("{:#x}", id) : counter.name});
  }
  table.sort_by("entries");
  table.sort_by("alloc_bytes");
  return table;
}

}  // namespace evtool::analysis
