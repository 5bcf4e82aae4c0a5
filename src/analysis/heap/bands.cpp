#include "analysis/heap/bands.hpp"

namespace evtool::analysis {

using namespace model;

HeapBands::HeapBands(const query::LogView& view, const HeapOptions& options)
    : censuses(view, options.executable), bands(censuses.bands().size()) {
  for (u32 id = 0; id < bands.size(); ++id) {
    const std::string& name = censuses.bands()[id];
    bands[id].wanted = id != 0 && (!options.focus || options.focus->matches(name)) &&
                       !(options.ignore && options.ignore->matches(name));
    if (bands[id].wanted) order.push_back(id);
  }
  censuses.for_each([&](u64 time_ns, const Censuses::Readings& readings) {
    extent = {count++ == 0 ? time_ns : extent.start_ns, time_ns};
    add_totals(time_ns, readings);
  });
  measure();
  find_growth();
  std::ranges::stable_sort(order, std::greater<>(), [&](u32 id) {
    return options.by_area ? bands[id].area : static_cast<double>(bands[id].peak_bytes);
  });
}

void HeapBands::add_totals(u64 time_ns, const Censuses::Readings& readings) {
  Totals thunks{time_ns};
  u64 all_bytes = 0;
  u64 largest_bytes = 0;
  for (const auto& [id, bytes] : readings) {
    all_bytes += bytes;
    if (censuses.kind_of_band(id) != Censuses::BandKind::stack) thunks.bytes += bytes;
    if (censuses.kind_of_band(id) != Censuses::BandKind::thunk) continue;
    thunks.part_bytes += bytes;
    if (bytes > largest_bytes) std::tie(largest_bytes, thunks.largest_part) = std::pair(bytes, id);
  }
  if (thunks.part_bytes > most_thunks.part_bytes) most_thunks = thunks;
  const u64 live_bytes = censuses.live_bytes_at(time_ns);
  if (live_bytes > all_bytes + widest_gap.part_bytes)
    widest_gap = {time_ns, all_bytes, live_bytes - all_bytes};
}

// A census stands for the time since the one before it.
void HeapBands::measure() {
  u64 previous_ns = censuses.scanned.extent().start_ns;
  u64 index = 0;
  censuses.for_each([&](u64 time_ns, const Censuses::Readings& readings) {
    ++index;
    const double seconds =
        ratio(Interval{std::exchange(previous_ns, time_ns), time_ns}.length(), 1e9);
    u64 total = 0;
    for (const auto& [id, bytes] : readings) {
      Band& band = bands[id];
      if (!band.wanted) continue;
      total += bytes;
      band.area += static_cast<double>(bytes) * seconds;
      if (bytes > band.peak_bytes)
        std::tie(band.peak_bytes, band.peak_ns, band.peak_census) =
            std::tuple(bytes, time_ns, index);
      if (index == count) band.last_bytes = bytes;
    }
    if (total > peak_bytes) std::tie(peak_bytes, peak_ns) = std::pair(total, time_ns);
  });
}

// A band grows if its floor rises from each quarter to the next, which a sawtooth's or a plateau's
// does not. The quarters end at its peak, as most programs let their data go before they exit.
void HeapBands::find_growth() {
  constexpr std::size_t quarters = least_for_growth;
  struct Floors {
    std::array<u64, quarters> least{};
    std::array<u64, quarters> present{};
  };
  // Growth may be spread over so many bands that none has a hundredth of the heap.
  u64 least_bytes = 0;
  for (const u32 id : order) least_bytes = std::max(least_bytes, bands[id].peak_bytes / 10);
  least_bytes = std::min(least_bytes, peak_bytes / 100);
  std::map<u32, Floors> of_band;
  for (const u32 id : order) {
    const Band& band = bands[id];
    if (band.peak_census >= quarters && 2 * band.peak_census >= count &&
        band.peak_bytes >= least_bytes)
      of_band[id] = {};
  }
  u64 index = 0;
  censuses.for_each([&](u64 /*time_ns*/, const Censuses::Readings& readings) {
    for (const auto& [id, bytes] : readings) {
      const auto floors = of_band.find(id);
      if (floors == of_band.end() || index >= bands[id].peak_census) continue;
      const std::size_t quarter = index * quarters / bands[id].peak_census;
      u64& least = floors->second.least[quarter];
      least = floors->second.present[quarter]++ == 0 ? bytes : std::min(least, bytes);
    }
    ++index;
  });
  for (auto& [id, floors] : of_band) {
    const auto first_of = [&, last = bands[id].peak_census](u64 quarter) {
      return (quarter * last + quarters - 1) / quarters;
    };
    bands[id].growing = true;
    for (std::size_t q = 0; q < quarters; ++q) {
      if (floors.present[q] != first_of(q + 1) - first_of(q)) floors.least[q] = 0;
      if (q != 0 &&
          static_cast<double>(floors.least[q]) <= 1.1 * static_cast<double>(floors.least[q - 1]))
        bands[id].growing = false;
    }
  }
}

}  // namespace evtool::analysis
