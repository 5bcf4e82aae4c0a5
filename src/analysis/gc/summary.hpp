// The figures of a run's collections, from one pass over them in time order.
#pragma once

#include <deque>

#include "analysis/gc/collector.hpp"

namespace evtool::analysis {

// Totals over some set of collections.
struct GcTotals {
  void add(const Collection& gc);

  model::Distribution pauses;
  u64 parallel = 0;
  std::optional<u64> allocated_bytes;
  std::optional<u64> copied_bytes;
  std::optional<u64> cpu_ns;
  std::optional<u64> max_live_bytes;
};

// The least share of any window of one length that the program had to itself.
class Utilisation {
 public:
  explicit Utilisation(u64 window_ns) : window_ns_(window_ns) {}
  // In time order and without overlap. The worst window can always be slid until it ends where a
  // pause does.
  void add(model::Interval pause);
  [[nodiscard]] u64 window_ns() const { return window_ns_; }
  [[nodiscard]] double minimum() const { return 1 - ratio(worst_ns_, window_ns_); }

 private:
  u64 window_ns_;
  std::deque<model::Interval> recent_;
  u64 recent_ns_ = 0;
  u64 worst_ns_ = 0;
};

struct Generation : GcTotals {
  [[nodiscard]] std::optional<double> survival() const {
    if (allocated_before_bytes == 0) return std::nullopt;
    return ratio(copied_bytes.value_or(0), allocated_before_bytes);
  }

  u64 allocated_before_bytes = 0;  // Since its previous collection, summed.
  u64 allocated_mark = 0;
};

// Live data at the major collections.
struct LiveTrend {
  void add(u64 time_ns, u64 bytes);
  struct Reading {
    u64 time_ns = 0;
    u64 bytes = 0;
  };
  u64 count = 0;
  u64 sum = 0;
  u64 rises = 0;  // By a twentieth or more.
  u64 rises_to_peak = 0;
  u64 count_to_peak = 0;
  Reading first;
  Reading last;
  Reading peak;
};

struct GcSummary {
  static constexpr std::size_t most_longest = 100;
  static constexpr std::array<u64, 12> histogram_bounds_ns{
      10'000,     30'000,     100'000,     300'000,     1'000'000,     3'000'000,
      10'000'000, 30'000'000, 100'000'000, 300'000'000, 1'000'000'000, ~u64{0}};

  GcSummary(GcCollector& collector, model::Interval covered, std::size_t steps);
  [[nodiscard]] double gc_share() const {
    return std::min(1.0, ratio(all.pauses.sum(), extent.length()));
  }
  [[nodiscard]] std::optional<double> work_balance() const;
  [[nodiscard]] u64 major_ns() const {
    return generations.empty() || live.count == 0 ? 0 : generations.rbegin()->second.pauses.sum();
  }

  model::Interval extent;
  GcTotals all;
  std::map<u32, Generation> generations;
  std::vector<GcTotals> after_marker;  // The first is before any marker.
  std::vector<Collection> longest;
  std::array<std::pair<u64, u64>, histogram_bounds_ns.size()> histogram{};  // Count and time.
  std::vector<Utilisation> utilisation;
  model::Distribution syncs;
  u64 long_syncs_ns = 0;  // The sum of those that no switch of OS threads explains.
  u64 max_stop_ns = 0;    // A pause with the wait for it to begin.
  LiveTrend live;
  u64 parallel_copied_bytes = 0;
  std::optional<u64> balanced_bytes;
  std::optional<double> given_balance;
  std::optional<u64> max_heap_bytes;
  std::optional<u64> max_slop_bytes;
  std::optional<u64> max_large_bytes;
  std::optional<u64> max_compact_bytes;
  std::optional<u64> max_fragmentation_bytes;
  model::Steps heap_steps;
  model::Steps live_steps;
  model::Steps gc_steps;
  model::Steps pause_steps;

 private:
  void add(const Collection& gc, const std::vector<Marker>& markers);
  void add_to_generation(const Collection& gc, u32 number);
  void take_totals(const import::Statistics& totals);
};

}  // namespace evtool::analysis
