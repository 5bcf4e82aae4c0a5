// The size and the course of each band of a log's heap censuses.
#pragma once

#include "analysis/heap/censuses.hpp"
#include "analysis/heap/heap_options.hpp"

namespace evtool::analysis {

struct HeapBands {
  // Fewer censuses cannot tell growth from a single step.
  static constexpr u64 least_for_growth = 4;

  struct Band {
    u64 peak_bytes = 0;
    u64 peak_ns = 0;
    u64 peak_census = 0;
    u64 last_bytes = 0;
    double area = 0;  // In byte-seconds.
    bool wanted = true;
    bool growing = false;
  };
  // One census, with all its bands whatever the patterns.
  struct Totals {
    u64 time_ns = 0;
    u64 bytes = 0;
    u64 part_bytes = 0;
    u32 largest_part = 0;
  };

  HeapBands(const query::LogView& view, const HeapOptions& options);

  Censuses censuses;
  std::vector<Band> bands;
  std::vector<u32> order;  // The wanted ones, the largest first.
  model::Interval extent{0, 0};
  u64 count = 0;
  u64 peak_bytes = 0;
  u64 peak_ns = 0;
  // The census with the most thunks. Stacks do not count there, as forcing thunks builds a deep
  // one.
  Totals most_thunks;
  // The census that misses the most of what its collection found live, which is its `part_bytes`.
  Totals widest_gap;

 private:
  void measure();
  void add_totals(u64 time_ns, const Censuses::Readings& readings);
  void find_growth();
};

}  // namespace evtool::analysis
