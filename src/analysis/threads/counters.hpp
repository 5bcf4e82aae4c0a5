// Sparks, tasks and ticky counters.
#pragma once

#include <map>

#include "model/interval.hpp"
#include "query/per_cap.hpp"

namespace evtool::analysis {

class Counters {
 public:
  explicit Counters(model::Interval window) : window_(window) {}

  void on(const RawEvent& raw, const SparkCounters& e);
  void on(const RawEvent& raw, const TaskCreate& /*e*/) {
    tasks_created_ += window_.contains(raw.time_ns) ? 1 : 0;
  }
  void on(const RawEvent& raw, const TaskMigrate& /*e*/) {
    task_migrations_ += window_.contains(raw.time_ns) ? 1 : 0;
  }
  void on(const RawEvent& /*raw*/, const TickyCounterDef& e) { ticky_[e.counter].name = e.name; }
  void on(const RawEvent& raw, const TickyCounterSample& e);

  // Over all capabilities. As in `+RTS -s`, `created` counts the duds and the overflowed too.
  std::optional<SparkCounters> sparks();
  void add_metrics(std::vector<model::Metric>& metrics);
  [[nodiscard]] model::Table ticky_table() const;

 private:
  struct Sparks {
    SparkCounters before;
    std::optional<SparkCounters> latest;
  };
  struct Ticky {
    std::string name;
    u64 entries = 0;
    u64 allocs = 0;
    u64 allocd = 0;
  };

  model::Interval window_;
  query::PerCap<Sparks> sparks_;
  u64 tasks_created_ = 0;
  u64 task_migrations_ = 0;
  std::map<u64, Ticky> ticky_;
};

}  // namespace evtool::analysis
