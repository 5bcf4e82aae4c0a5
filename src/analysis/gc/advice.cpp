#include "analysis/gc/advice.hpp"

#include <fmt/format.h>

namespace evtool::analysis {
namespace {

constexpr u64 mib = u64{1} << 20;
// A shorter run is over before tuning could matter.
constexpr u64 least_gc_ns = 20'000'000;

struct Facts {
  const GcCollector& run;
  const GcSummary& gc;
  const Generation& young;
  const Generation& old;

  [[nodiscard]] bool gc_is_costly() const {
    return gc.gc_share() >= notable_gc_share && gc.all.pauses.sum() >= least_gc_ns;
  }
  [[nodiscard]] u64 max_live() const { return gc.live.peak.bytes; }
};

// Growth at nearly every major collection, until the run's last two: one as the leaked data is at
// last used, and one at exit. The non-moving collector counts some garbage as live.
std::optional<Advice> leak(const Facts& f) {
  const LiveTrend& live = f.gc.live;
  const bool steady = live.rises_to_peak >= 3 && live.rises_to_peak + 2 >= live.count_to_peak;
  const bool lasting = live.count - live.count_to_peak <= 2 &&
                       f.gc.extent.overlap({0, live.peak.time_ns}) >= f.gc.extent.length() / 4;
  if (!steady || !lasting || live.peak.bytes < (f.run.nonmoving() ? 128 : 32) * mib ||
      live.peak.bytes / 4 < live.first.bytes) {
    return std::nullopt;
  }
  return Advice{
      "leak", "-hT",
      fmt::format("Live data grew at every major collection, from {} to {}: a likely leak, unless "
                  "the program is meant to keep it.",
                  human_bytes(live.first.bytes), human_bytes(live.peak.bytes)),
      "Record with --rts -hT, and `evtool heap` shows what grows. It costs time, not memory.", 0};
}

std::optional<Advice> allocation_area(const Facts& f) {
  if (!f.gc_is_costly() || f.young.pauses.count() == 0) return std::nullopt;
  const u64 caps = std::max(f.run.capabilities, 1U);
  const u64 allocated = f.run.allocated_bytes().value_or(0);
  const u64 now = f.run.settings ? f.run.settings->alloc_area_bytes
                                 : allocated / f.gc.all.pauses.count() / caps;
  const u64 next = now <= 16 * mib ? 64 * mib : 256 * mib;
  if (now > next / 4 || allocated < 2 * next || f.young.pauses.sum() < f.gc.all.pauses.sum() / 4)
    return std::nullopt;
  const std::string flag = fmt::format("-A{}m", next / mib);
  const u64 cost = (next - now) * caps;
  return Advice{"allocation_area", flag,
                fmt::format("{} took {} and copied {}, with an allocation area of {}.",
                            counted(f.young.pauses.count(), "minor collection"),
                            human_time(f.young.pauses.sum()),
                            human_bytes(f.young.copied_bytes.value_or(0)), human_bytes(now)),
                fmt::format("+RTS {} collects less often, so more data dies before it is copied. "
                            "It costs {} for the area, and room for more survivors.",
                            flag, human_bytes(cost)),
                cost};
}

std::optional<Advice> old_generation_factor(const Facts& f) {
  if (!f.gc_is_costly() || f.run.nonmoving() || f.run.censuses != 0 || f.old.pauses.count() < 5 ||
      f.max_live() < 4 * mib || f.old.pauses.sum() < f.gc.all.pauses.sum() / 3) {
    return std::nullopt;
  }
  // The heap peaks at about three times the live data with the default factor, and up to six
  // with 4.
  const u64 nurseries =
      f.run.settings ? f.run.settings->alloc_area_bytes * std::max(f.run.capabilities, 1U) : 0;
  if (ratio(f.gc.max_heap_bytes.value_or(0), 4 * f.max_live() + nurseries) > 1) return std::nullopt;
  const u64 cost = 6 * f.max_live() + nurseries - f.gc.max_heap_bytes.value_or(0);
  return Advice{
      "old_generation", "-F4",
      fmt::format("{} took {} and copied {}, with at most {} live.",
                  counted(f.old.pauses.count(), "major collection"), human_time(f.old.pauses.sum()),
                  human_bytes(f.old.copied_bytes.value_or(0)), human_bytes(f.max_live())),
      fmt::format("+RTS -F4 lets the old generation grow further between them. It costs up to {}.",
                  human_bytes(cost)),
      cost};
}

std::optional<Advice> long_pauses(const Facts& f) {
  constexpr u64 long_pause_ns = 100'000'000;
  if (f.run.nonmoving() || f.old.pauses.max() < long_pause_ns ||
      f.old.pauses.max() < 2 * f.young.pauses.percentile(90) || f.max_live() < 16 * mib ||
      f.gc.generations.size() != 2) {
    return std::nullopt;
  }
  return Advice{"long_pauses", "--nonmoving-gc",
                fmt::format("The longest pause was {}, to copy the old generation.",
                            human_time(f.old.pauses.max())),
                fmt::format("If pauses matter more than throughput, {}+RTS --nonmoving-gc collects "
                            "it in place while the program runs. It costs up to {}.",
                            f.run.threaded == true
                                ? ""
                                : "link with -threaded (without which it gains nothing); then ",
                            human_bytes(f.max_live())),
                f.max_live()};
}

std::optional<Advice> poor_balance(const Facts& f) {
  const auto balance = f.gc.work_balance();
  if (!f.gc_is_costly() || !balance || *balance >= 0.25) return std::nullopt;
  return Advice{
      "parallel_gc", "-qg",
      fmt::format(
          "Parallel collections shared only {} of their work, so the other threads mostly waited.",
          percent(*balance)),
      "+RTS -qg collects on one thread, which saves their CPU time. It costs no memory.", 0};
}

}  // namespace

std::vector<Advice> advise(const GcCollector& run, const GcSummary& summary) {
  if (summary.generations.size() < 2) return {};
  const Facts facts{run, summary, summary.generations.begin()->second,
                    summary.generations.rbegin()->second};
  std::vector<Advice> all;
  for (const auto rule :
       {leak, allocation_area, old_generation_factor, poor_balance, long_pauses}) {
    if (auto advice = rule(facts)) all.push_back(std::move(*advice));
  }
  return all;
}

}  // namespace evtool::analysis
