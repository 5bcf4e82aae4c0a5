#include <fmt/format.h>

#include <bit>

#include "analysis/findings/rules.hpp"
#include "rts/flag_values.hpp"

namespace evtool::analysis {

namespace {

// A busy machine makes many waits a little longer, so short ones must add up to much more.
std::optional<Finding> safe_point(Evidence& evidence) {
  const GcSummary& gc = evidence.gc().summary;
  const double share = std::min(1.0, ratio(gc.syncs.sum(), gc.extent.length()));
  const bool has_long_waits = gc.long_syncs_ns >= 50'000'000 && is_costly(gc.long_syncs_ns, gc);
  if (!has_long_waits && (share < 0.4 || gc.syncs.sum() < 100'000'000)) return std::nullopt;
  const char* slow_to_stop =
      "Make a slow foreign call `safe`, and compile a loop that does not allocate with "
      "-fno-omit-yields. If there is neither, the program has more capabilities than free cores: "
      "lower +RTS -N.";
  Finding finding{
      .rule = "safe_point",
      .summary = fmt::format("Threads stood waiting for collections to begin for {} of {}.",
                             human_time(gc.syncs.sum()), human_time(gc.extent.length())),
      .evidence = fmt::format("A collection begins only when every thread has stopped. Waiting for "
                              "that took {} of the run, and up to {} at a time.",
                              percent(share), human_time(gc.syncs.max())),
      .action = has_long_waits ? slow_to_stop
                               : "The waits are many and short, as when each collection must wake "
                                 "capabilities that have no work or no free core. Lower +RTS -N, "
                                 "or collect less often with a larger -A.",
      .command = "gc-report --table mmu",
      .cost = has_long_waits ? share : share / 2};
  if (!evidence.has<StopThread>()) return finding;
  const auto& hold_ups = evidence.threads().scheduler->stalls.hold_ups;
  const auto worst = std::ranges::max_element(
      hold_ups, {}, [](const auto& entry) { return entry.second.total_ns; });
  if (worst == hold_ups.end() || worst->second.total_ns < gc.syncs.sum() / 4) return finding;
  finding.action = slow_to_stop;
  const ThreadSpans waits{{worst->first, worst->second.first_waits}};
  finding.place = evidence.own_function_during("cpu", waits);
  if (!finding.place) finding.place = evidence.own_function_during("wall", waits);
  finding.evidence +=
      fmt::format(" For {} of it, the last to stop was {}{}.", human_time(worst->second.total_ns),
                  evidence.threads().name_of(worst->first), in_place(finding.place));
  return finding;
}

std::optional<Finding> heap_limit(const GcCollector& run, const GcSummary& gc) {
  const u64 limit = run.heap_limit_bytes();
  const u64 live = gc.live.peak.bytes;
  const bool died = run.process.exit_code == rts::heap_exhausted_status;
  const bool is_slowed =
      ratio(live, limit) >= rts::compacting_share && is_costly(gc.major_ns(), gc);
  if (limit == 0 || !(died || is_slowed || ratio(live, limit) >= 0.8)) return std::nullopt;
  const u64 next = std::bit_ceil(std::max(4 * live, 2 * limit));
  const std::string flag = fmt::format("-M{}m", next >> 20);
  return Finding{
      .rule = "heap_limit",
      .summary =
          fmt::format("The program {} its heap limit of {}.",
                      died ? "died of heap exhaustion at" : "ran close to", human_bytes(limit)),
      .evidence =
          fmt::format("{}Up to {} was live under a limit of {}. Near its limit the collector "
                      "compacts in place, which is slow: {} took {}.",
                      died ? "The program died of heap exhaustion. " : "", human_bytes(live),
                      human_bytes(limit), counted(gc.live.count, "major collection"),
                      human_time(gc.major_ns())),
      .action = fmt::format(
          "Keep less data, or raise the limit with +RTS {}. That costs up to {}, and pauses get no "
          "longer for the same data. A larger -A would count against the limit.",
          flag, human_bytes(next - limit)),
      .flag = flag,
      .command = "gc-report",
      .cost = died ? 1 : ratio(gc.major_ns(), gc.extent.length()),
      .memory_cost_bytes = next - limit};
}

// An idle program has time to spare, so a smaller share of the run counts than of a busy one.
bool are_many(const CollectionCauses::Group& group, const GcSummary& gc) {
  return group.count >= 3 && group.pause_ns >= 50'000'000 &&
         4 * group.pause_ns >= gc.all.pauses.sum() &&
         ratio(group.pause_ns, gc.extent.length()) >= 0.02;
}

std::optional<Finding> idle_gc(const CollectionCauses::Group& idle, const GcCollector& run,
                               const GcSummary& gc) {
  if (!are_many(idle, gc)) return std::nullopt;
  const bool can_space =
      run.process.runtime.version && rts::has_idle_wait_flag(*run.process.runtime.version);
  return Finding{
      .rule = "idle_gc",
      .summary = "The runtime collects the whole heap each time the program goes idle.",
      .evidence = fmt::format("{} began while no thread ran, and took {} of GC's {}.",
                              counted(idle.count, "collection"), human_time(idle.pause_ns),
                              human_time(gc.all.pauses.sum())),
      .action = fmt::format(
          "+RTS -I0 turns them off{}. Garbage then stays until allocation brings a collection, so "
          "that pause may fall on a request, and finalisers and deadlock detection come later.",
          can_space ? ", and -Iw60 instead allows one a minute" : ""),
      .flag = "-I0",
      .command = "gc-report --collections",
      .cost = ratio(idle.pause_ns, gc.extent.length())};
}

std::optional<Finding> forced_gc(Evidence& evidence) {
  const CollectionCauses::Group& forced = evidence.causes().forced;
  const GcSummary& gc = evidence.gc().summary;
  if (!are_many(forced, gc) || !is_costly(forced.pause_ns, gc)) return std::nullopt;
  return Finding{
      .rule = "forced_gc",
      .summary = "The program asks for collections itself.",
      .evidence = fmt::format("{} began on request, as by performGC, and took {} of GC's {}.",
                              counted(forced.count, "collection"), human_time(forced.pause_ns),
                              human_time(gc.all.pauses.sum())),
      .action =
          "Remove the calls of performGC and performMajorGC, or make them rarer. No flag changes "
          "what they cost.",
      .command = "gc-report --collections",
      .cost = ratio(forced.pause_ns, gc.extent.length())};
}

}  // namespace

void find_collection_causes(Evidence& evidence, Findings& findings) {
  const auto& [run, gc] = evidence.gc();
  add_finding(findings, safe_point(evidence));
  add_finding(findings, heap_limit(*run, gc));
  // This spares most logs a second scan.
  if (gc.live.count < 3 || gc.major_ns() < 50'000'000 || 4 * gc.major_ns() < gc.all.pauses.sum())
    return;
  const CollectionCauses& causes = evidence.causes();
  add_finding(findings, idle_gc(causes.idle, *run, gc));
  add_finding(findings, forced_gc(evidence));
  if (!are_many(causes.idle_or_forced, gc)) return;
  // Idleness is by far the commoner cause of an early collection after a long quiet time.
  std::optional<Finding> likely = idle_gc(causes.idle_or_forced, *run, gc);
  if (!likely) return;
  likely->summary = "The whole heap is collected after quiet times, with little allocated.";
  likely->evidence = fmt::format(
      "{} came after a quiet time with little allocated, and took {}. That is idle GC, unless the "
      "program calls performGC: a log with scheduler events would tell.",
      counted(causes.idle_or_forced.count, "major collection"),
      human_time(causes.idle_or_forced.pause_ns));
  add_finding(findings, std::move(likely));
}

}  // namespace evtool::analysis
