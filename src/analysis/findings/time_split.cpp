#include "analysis/findings/time_split.hpp"

namespace evtool::analysis {

using namespace model;

TimeSplit::TimeSplit(Evidence& evidence) {
  const GcEvidence& gc = evidence.gc();
  const query::ScanResult& scanned = gc.run->scanned;
  // Of text, only the runtime's statistics say how long the run was.
  if (scanned.imported && !scanned.imported->statistics) return;
  elapsed_ns = scanned.extent().length();
  if (gc.run->has_any())
    gc_ns = std::min(elapsed_ns, gc.summary.all.pauses.sum() + gc.summary.syncs.sum());
  const u64 rest_ns = elapsed_ns - gc_ns.value_or(0);

  double parallelism = 1;
  if (evidence.has<RunThread>()) {
    const LoggedThreads& threads = evidence.threads();
    running_ns = threads.scheduler->any_running_ns;
    parallelism = std::max(1.0, ratio(threads.all.running_ns, threads.scheduler->any_running_ns));
  }
  const LoadedProfile* cpu = evidence.profile(Measure::cpu(0).name);
  // To the scheduler, a thread that blocks in C still runs, and one that works in a safe call
  // waits. The CPU clock knows better, but only of a whole log.
  const auto clock = scanned.window == Interval{} ? scanned.cpu() : std::nullopt;
  const u64 gc_cpu_ns = gc.summary.all.cpu_ns.value_or(
      cpu != nullptr ? cpu->quality.gc.amount : gc.summary.all.pauses.sum());
  const u64 sampled_ns = cpu != nullptr ? cpu->profile.weight().amount - cpu->quality.gc.amount : 0;
  if (clock || cpu != nullptr) {
    const u64 used_ns =
        std::max(sampled_ns, clock ? clock->cpu_ns - std::min(clock->cpu_ns, gc_cpu_ns) : 0);
    running_ns = std::max(static_cast<u64>(static_cast<double>(used_ns) / parallelism),
                          clock ? 0 : running_ns.value_or(0));
  }
  if (!running_ns) return;
  running_ns = std::min(*running_ns, rest_ns);
  waiting_ns = rest_ns - *running_ns;
  if (cpu == nullptr) return;
  u64 own_amount = 0;
  for (Profile::Id id = 1; id < cpu->profile.nodes.size(); ++id)
    own_amount += cpu->profile.functions[cpu->profile.function_of(id)].is_own
                      ? cpu->profile.nodes[id].self.amount
                      : 0;
  own_ns = static_cast<u64>(static_cast<double>(*running_ns) *
                            std::min(1.0, ratio(own_amount, sampled_ns)));
}

void TimeSplit::add(const TimeSplit& other) {
  elapsed_ns += other.elapsed_ns;
  accumulate(gc_ns, other.gc_ns);
  accumulate(own_ns, other.own_ns);
  accumulate(running_ns, other.running_ns);
  accumulate(waiting_ns, other.waiting_ns);
}

}  // namespace evtool::analysis
