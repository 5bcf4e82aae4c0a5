#include <fmt/format.h>

#include "analysis/findings/rules.hpp"
#include "analysis/heap/retainers_report.hpp"
#include "rts/heap_objects.hpp"

namespace evtool::analysis {

namespace {

constexpr u64 least_waste_bytes = u64{8} << 20;

// Memory counts even if collecting it is cheap.
double cost_of_waste(const GcSummary& gc) { return std::max(gc.gc_share(), 0.5); }

Finding leak_of(std::string evidence, std::string command, const GcSummary& gc) {
  return {.rule = "leak",
          .summary = "Unevaluated thunks pile up, which is likely a leak.",
          .evidence = std::move(evidence),
          .action =
              "Force each value where it is made or stored: a bang pattern, a strict field, "
              "foldl', modifyIORef' or Data.Map.Strict.",
          .command = std::move(command),
          .cost = cost_of_waste(gc)};
}

// A lazy program has many thunks of many kinds, and one thunk may hold a whole input. A leak is a
// great number of thunks from the same few places.
std::optional<Finding> leak_in_snapshot(const LoggedSnapshot& snapshot, const GcSummary& gc) {
  const NamedKind* most = nullptr;
  u64 data_bytes = snapshot.head.live_bytes;
  for (const auto& [id, kind] : snapshot.kinds) {
    if (kind.closure_type == rts::stack) data_bytes -= std::min(data_bytes, kind.bytes);
    if (rts::is_unevaluated(kind.closure_type) && (most == nullptr || kind.bytes > most->bytes))
      most = &kind;
  }
  const u64 held_bytes = snapshot.held_by_thunks_bytes();
  if (most == nullptr || held_bytes < least_waste_bytes || 2 * held_bytes < data_bytes ||
      5 * most->bytes < data_bytes)
    return std::nullopt;
  Finding finding =
      leak_of(fmt::format("Thunks keep {} of the {} alive, and {} of them are one kind: {}. {}",
                          human_bytes(held_bytes), human_bytes(snapshot.head.live_bytes),
                          human_count(most->objects), most->described(), describe_holder(snapshot)),
              "heap --retainers", gc);
  if (!most->function.empty() && !most->function.starts_with("stg_"))
    finding.place = {most->function, most->file, most->line, true, {}};
  return finding;
}

std::optional<Finding> leak_in_census(const HeapBands& heap, const GcSummary& gc) {
  const HeapBands::Totals& census = heap.most_thunks;
  if (census.part_bytes < least_waste_bytes || 2 * census.part_bytes <= census.bytes ||
      2 * census.bytes < heap.peak_bytes / 2)
    return std::nullopt;
  return leak_of(fmt::format("After {}, {} of {} were thunks, most of them {}. `record --heap` "
                             "shows who makes and holds them.",
                             human_time(census.time_ns), human_bytes(census.part_bytes),
                             human_bytes(census.bytes), heap.censuses.bands()[census.largest_part]),
                 "heap", gc);
}

std::optional<Finding> pinned_waste(u64 waste_bytes, u64 used_bytes, const std::string& more,
                                    const std::string& command, const GcSummary& gc) {
  if (waste_bytes < least_waste_bytes || waste_bytes < 2 * used_bytes) return std::nullopt;
  return Finding{
      .rule = "pinned",
      .summary = fmt::format("Small pinned objects keep {} of nearly empty blocks alive.",
                             human_bytes(waste_bytes)),
      .evidence = fmt::format("All live objects take {}, and their pinned blocks {} more: one live "
                              "ByteString keeps its whole block. {}",
                              human_bytes(used_bytes), human_bytes(waste_bytes), more),
      .action =
          "Keep small, long-lived strings as ShortByteString or Text, which the collector can "
          "move.",
      .command = command,
      .cost = cost_of_waste(gc)};
}

// Growth at nearly every major collection, until the run's last two: one as the data is at last
// used, and one at exit. The non-moving collector counts some garbage as live.
bool grows_steadily(const GcCollector& run, const GcSummary& gc) {
  const LiveTrend& live = gc.live;
  const bool steady = live.rises_to_peak >= 3 && live.rises_to_peak + 2 >= live.count_to_peak;
  const bool lasting = live.count - live.count_to_peak <= 2 &&
                       gc.extent.overlap({0, live.peak.time_ns}) >= gc.extent.length() / 4;
  return steady && lasting && live.peak.bytes >= u64{run.nonmoving() ? 128U : 32U} << 20 &&
         live.peak.bytes / 4 >= live.first.bytes;
}

std::optional<Finding> growth(Evidence& evidence) {
  const auto& [run, gc] = evidence.gc();
  const LoggedSnapshots& snapshots = evidence.snapshots();
  std::pair sizes(gc.live.first.bytes, gc.live.peak.bytes);
  if (!grows_steadily(*run, gc)) {
    // A running program has few major collections, so its snapshots may know more.
    if (snapshots.all.size() < 2 || snapshots.largest() + 1 != snapshots.all.size() ||
        evidence.has<ProcessExit>())
      return std::nullopt;
    sizes = {snapshots.all.front().head.live_bytes, snapshots.all.back().head.live_bytes};
    if (sizes.second < sizes.first + std::max(sizes.first / 2, least_waste_bytes))
      return std::nullopt;
  }
  const std::string fact = fmt::format("Live data grew from {} to {}.", human_bytes(sizes.first),
                                       human_bytes(sizes.second));
  Finding finding{
      .rule = "growth",
      .summary = fact,
      .evidence = fact,
      .action =
          "That is expected of a program that builds a large result. If this one should not, "
          "record with --heap to see who holds the data, or with --rts -hT to see its kinds.",
      .flag = "-hT",
      .command = "gc-report",
      .cost = gc.gc_share(),
      .is_fault = false};
  if (snapshots.all.empty()) return finding;
  finding.evidence += " " + describe_holder(snapshots.all[snapshots.largest()]);
  finding.action =
      "It is evaluated data, so it is a fault only if the program should have let it go.";
  finding.command = "heap --retainers";
  return finding;
}

}  // namespace

void find_memory_faults(Evidence& evidence, Findings& findings) {
  const auto& [run, gc] = evidence.gc();
  const LoggedSnapshots& snapshots = evidence.snapshots();
  if (!snapshots.all.empty()) {
    const LoggedSnapshot& largest = snapshots.all[snapshots.largest()];
    add_finding(findings, leak_in_snapshot(largest, gc));
    add_finding(findings, pinned_waste(largest.waste_bytes(), largest.head.live_bytes,
                                       describe_holder(largest), "heap --retainers", gc));
  } else if (evidence.has<HeapProfSampleString>()) {
    const HeapBands& heap = *evidence.bands();
    add_finding(findings, leak_in_census(heap, gc));
    if (heap.censuses.counts_whole_objects() && !run->nonmoving())
      add_finding(findings, pinned_waste(heap.widest_gap.part_bytes, heap.widest_gap.bytes,
                                         "`record --heap` shows who holds them.", "heap", gc));
  }
  if (find_rule(findings, "leak") == nullptr && find_rule(findings, "pinned") == nullptr)
    add_finding(findings, growth(evidence));
}

}  // namespace evtool::analysis
