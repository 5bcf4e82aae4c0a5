#include "analysis/heap/heap_report.hpp"

#include <fmt/format.h>

#include "analysis/heap/censuses.hpp"
#include "eventlog/code_names.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

constexpr std::size_t shaped_bands = 40;
constexpr std::size_t quarters = 4;

struct Band {
  u64 peak_bytes = 0;
  u64 peak_ns = 0;
  u64 last_bytes = 0;
  double area = 0;                    // In byte-seconds.
  std::array<u64, quarters> floor{};  // Its least size in each quarter of the censuses.
  std::array<u32, quarters> present{};
  bool wanted = true;
  bool growing = false;
};

struct Heap {
  Heap(const query::LogView& view, const HeapOptions& options)
      : censuses(view, options.executable), bands(censuses.bands().size()) {
    for (u32 id = 0; id < bands.size(); ++id) {
      const std::string& name = censuses.bands()[id];
      bands[id].wanted = id != 0 && (!options.focus || options.focus->matches(name)) &&
                         !(options.ignore && options.ignore->matches(name));
    }
    censuses.for_each([&](u64 time_ns, const Censuses::Readings& /*readings*/) {
      extent = {count++ == 0 ? time_ns : extent.start_ns, time_ns};
    });
    measure(censuses.scanned.extent().start_ns);
    for (u32 id = 0; id < bands.size(); ++id) {
      if (bands[id].wanted) order.push_back(id);
    }
    std::ranges::stable_sort(order, std::greater<>(), [&](u32 id) {
      return options.by_area ? bands[id].area : static_cast<double>(bands[id].peak_bytes);
    });
  }

  // A census stands for the time since the one before it.
  void measure(u64 previous_ns) {
    std::array<u32, quarters> in_quarter{};
    u64 index = 0;
    censuses.for_each([&](u64 time_ns, const Censuses::Readings& readings) {
      const std::size_t quarter = index++ * quarters / count;
      const double seconds =
          ratio(Interval{std::exchange(previous_ns, time_ns), time_ns}.length(), 1e9);
      // The last census may be the one at exit, when the heap has been let go.
      const bool counts_for_growth = index < count;
      in_quarter[quarter] += counts_for_growth ? 1 : 0;
      u64 total = 0;
      for (const auto& [id, bytes] : readings) {
        Band& band = bands[id];
        if (!band.wanted) continue;
        total += bytes;
        band.area += static_cast<double>(bytes) * seconds;
        if (bytes > band.peak_bytes)
          std::tie(band.peak_bytes, band.peak_ns) = std::pair(bytes, time_ns);
        if (index == count) band.last_bytes = bytes;
        if (counts_for_growth)
          band.floor[quarter] =
              band.present[quarter]++ == 0 ? bytes : std::min(band.floor[quarter], bytes);
      }
      if (total > peak_bytes) std::tie(peak_bytes, peak_ns) = std::pair(total, time_ns);
    });
    for (Band& band : bands) {
      for (std::size_t q = 0; q < quarters; ++q)
        band.floor[q] = band.present[q] == in_quarter[q] ? band.floor[q] : 0;
      band.growing = keeps_growing(band);
    }
  }

  // Its floor rises from each quarter to the next, which a sawtooth's or a plateau's does not.
  [[nodiscard]] bool keeps_growing(const Band& band) const {
    for (std::size_t q = 1; q < quarters; ++q) {
      if (static_cast<double>(band.floor[q]) <= 1.1 * static_cast<double>(band.floor[q - 1]))
        return false;
    }
    return band.peak_bytes >= peak_bytes / 100;
  }

  Censuses censuses;
  std::vector<Band> bands;
  std::vector<u32> order;
  Interval extent{0, 0};
  u64 count = 0;
  u64 peak_bytes = 0;
  u64 peak_ns = 0;
};

struct Shapes {
  Shapes(Heap& heap, const HeapOptions& options) : total(heap.extent, options.steps) {
    for (std::size_t i = 0; i < std::min(heap.order.size(), shaped_bands); ++i)
      of_band.emplace(heap.order[i], Steps(heap.extent, options.shape_steps));
    heap.censuses.for_each([&](u64 time_ns, const Censuses::Readings& readings) {
      for (auto& [id, steps] : of_band) steps.raise_to(time_ns, 0);
      u64 sum = 0;
      for (const auto& [id, bytes] : readings) {
        sum += heap.bands[id].wanted ? bytes : 0;
        if (const auto shaped = of_band.find(id); shaped != of_band.end())
          shaped->second.raise_to(time_ns, bytes);
      }
      total.raise_to(time_ns, sum);
    });
  }

  Steps total;
  std::map<u32, Steps> of_band;
};

Table band_table(const std::shared_ptr<Heap>& heap, const Shapes& shapes, bool by_area) {
  Table table{"bands",
              by_area ? "Bands by area" : "Bands by peak",
              {{"peak_bytes", "peak", Unit::bytes},
               {"peak_at_ns", "", Unit::ns, data_only},
               {"last_bytes", "at the end", Unit::bytes, adds_up},
               {"area_byte_seconds", "", Unit::none, data_only},
               {"area_share", "area", Unit::fraction, adds_up},
               {"shape", "over time", Unit::none, holds_shapes},
               {"growing", "grows"},
               {"name", "band"}},
              12};
  double whole_area = 0;
  for (const Band& band : heap->bands) whole_area += band.area;
  table.stream = [heap, shapes, whole_area](const RowVisitor& visit) {
    for (const u32 id : heap->order) {
      const Band& band = heap->bands[id];
      const auto shaped = shapes.of_band.find(id);
      visit(
          {band.peak_bytes, band.peak_ns, band.last_bytes, band.area, ratio(band.area, whole_area),
           shaped != shapes.of_band.end() && heap->count > 1 ? Cell(shaped->second.held()) : Cell(),
           band.growing, heap->censuses.bands()[id]});
    }
  };
  return table;
}

Table series_table(const std::shared_ptr<Heap>& heap) {
  Table table{"series",
              "Censuses",
              {{"time_ns", "at", Unit::ns}, {"bytes", "size", Unit::bytes}, {"name", "band"}}};
  table.stream = [heap](const RowVisitor& visit) {
    heap->censuses.for_each([&](u64 time_ns, const Censuses::Readings& readings) {
      for (const auto& [id, bytes] : readings) {
        if (heap->bands[id].wanted) visit({time_ns, bytes, heap->censuses.bands()[id]});
      }
    });
  };
  return table;
}

std::string verdict(const Heap& heap) {
  if (heap.order.empty()) return "No band matches the patterns.";
  const auto describe = [&](u32 id) {
    return fmt::format("{} (up to {})", heap.censuses.bands()[id],
                       human_bytes(heap.bands[id].peak_bytes));
  };
  const auto is_growing = [&](u32 id) { return heap.bands[id].growing; };
  const auto growing = std::ranges::find_if(heap.order, is_growing);
  const auto others = static_cast<u64>(std::ranges::count_if(heap.order, is_growing)) - 1;
  std::string trend =
      heap.count <= quarters
          ? "There are too few censuses to tell what grows; take more with +RTS -i0.01."
          : "No band keeps growing.";
  if (growing != heap.order.end()) {
    const std::string subject = growing == heap.order.begin() ? "It" : describe(*growing);
    trend = others == 0
                ? subject + " keeps growing."
                : fmt::format("{} and {} keep growing.", subject, counted(others, "other band"));
  }
  // A leak that is at last forced does not grow to the end.
  const u64 largest_bytes = heap.bands[heap.order[0]].peak_bytes;
  if (heap.censuses.bands()[heap.order[0]].starts_with("THUNK") &&
      largest_bytes >= (u64{8} << 20)) {
    trend = (growing != heap.order.end() ? trend + " " : "") +
            "So much unevaluated work is likely a leak; +RTS -hi shows where it is made.";
  }
  return fmt::format("The heap peaked at {} after {}, and the largest band is {}. {}",
                     human_bytes(heap.peak_bytes), human_time(heap.peak_ns),
                     describe(heap.order[0]), trend);
}

}  // namespace

Report heap_report(query::Log& log, const HeapOptions& options) {
  const auto heap =
      std::make_shared<Heap>(query::select(log, query::Scope::heaviest_process), options);
  const Shapes shapes(*heap, options);
  Report report;
  report.name = "heap";
  report.has_data = !heap->order.empty();
  report.verdict = verdict(*heap);
  if (heap->count == 0)
    report.set_empty(
        "no heap census is in the log. Use `evtool record --rts -hT`, or +RTS -hT -l.");
  report.metrics = {
      {"breakdown", "Broken down by", Unit::none,
       text_or_null(code_name(Role::breakdown, heap->censuses.breakdown.value_or(0)))},
      {"samples", "Censuses", Unit::count, heap->count},
      {"band_count", "Bands", Unit::count, heap->order.size()},
      {"peak_bytes", "Peak", Unit::bytes, known_if(report.has_data, heap->peak_bytes)},
      {"peak_at_ns", "", Unit::ns, known_if(report.has_data, heap->peak_ns)},
  };
  // The other breakdowns need a profiled build, whose census leaves out the profiler's own words.
  const std::string_view breakdown =
      code_name(Role::breakdown, heap->censuses.breakdown.value_or(0));
  const auto live_bytes = report.has_data &&
                                  (breakdown == "closure_type" || breakdown == "info_table") &&
                                  !options.focus && !options.ignore
                              ? heap->censuses.max_live_bytes
                              : std::nullopt;
  const u64 gap_bytes = live_bytes.value_or(0) - std::min(live_bytes.value_or(0), heap->peak_bytes);
  const bool has_gap = gap_bytes > std::max<u64>(heap->peak_bytes / 10, 1 << 20);
  report.metrics.push_back({"max_live_bytes", has_gap ? "Max live" : "", Unit::bytes, live_bytes});
  report.metrics.push_back({"uncounted_bytes", has_gap ? "In no band" : "", Unit::bytes,
                            known_if(live_bytes.has_value(), gap_bytes)});
  if (has_gap)
    report.notes.push_back(fmt::format(
        "{} of the live data is in no band. That is unused room in pinned blocks, a peak between "
        "two censuses, or the overhead of a profiled build; `evtool record --heap` tells which.",
        human_bytes(gap_bytes)));
  report.tables.push_back(band_table(heap, shapes, options.by_area));
  if (options.list_series) report.tables.insert(report.tables.begin(), series_table(heap));
  if (heap->count > 1)
    report.series.push_back(
        make_series("total_bytes", "All bands", Unit::bytes, heap->extent, shapes.total.held()));
  if (heap->censuses.unresolved_tables != 0) {
    report.notes.push_back(
        fmt::format("No source is known for {}: that code was not built with -finfo-table-map "
                    "-fdistinct-constructor-tables.",
                    counted(heap->censuses.unresolved_tables, "info table")));
  }
  heap->censuses.scanned.annotate(report);
  return report;
}

}  // namespace evtool::analysis
