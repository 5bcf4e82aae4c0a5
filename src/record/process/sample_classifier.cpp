#include "record/process/sample_classifier.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace evtool::record {

using rts::Activity;

void SampleClassifier::add(const RawSample& sample, std::span<const u64> stack) {
  if (sample.activity == Activity::scheduler || sample.activity == Activity::unknown ||
      sample.activity == Activity::kernel) {
    held_.push_back(sample);
    return;
  }
  // Running Haskell code shows that no collection is under way.
  if (sample.activity == Activity::haskell) release_until(sample.time_ns);
  next_.add(sample, stack);
}

// Signals come only from user mode, as one raised in a system call would interrupt it. The
// periods that a thread's CPU clock shows but no signal did were spent in the kernel.
void SampleClassifier::add_kernel_time(const RawSample& sample, u64 thread_cpu_ns, u64 period_ns) {
  constexpr u64 longest_gap_ns = 600 * second_ns;
  const auto [entry, is_first] = accounted_ns_.try_emplace(sample.os_thread, thread_cpu_ns);
  if (is_first) return;
  u64& accounted_ns = entry.value();
  accounted_ns = std::min(accounted_ns + period_ns, thread_cpu_ns + period_ns);
  if (thread_cpu_ns > accounted_ns + longest_gap_ns) accounted_ns = thread_cpu_ns;
  for (; accounted_ns + period_ns <= thread_cpu_ns; accounted_ns += period_ns) {
    const u64 ago_ns = std::min(thread_cpu_ns - accounted_ns - period_ns / 2, sample.time_ns);
    held_.push_back({.time_ns = sample.time_ns - ago_ns,
                     .os_thread = sample.os_thread,
                     .activity = Activity::kernel});
  }
}

void SampleClassifier::add_collection(u64 start_ns, u64 end_ns) {
  last_collection_ = {start_ns, end_ns};
  release_until(end_ns);
}

void SampleClassifier::release_stale(u64 now_ns) {
  if (held_.empty()) return;
  const u64 patience_ns =
      held_.front().activity == Activity::scheduler ? 60 * second_ns : second_ns;
  release_until(now_ns - std::min(now_ns, patience_ns));
}

void SampleClassifier::release_until(u64 time_ns) {
  for (; !held_.empty() && held_.front().time_ns <= time_ns; held_.pop_front()) {
    RawSample& sample = held_.front();
    if (sample.time_ns >= last_collection_.first && sample.time_ns <= last_collection_.second)
      sample.activity = Activity::gc;
    next_.add(sample, {});
  }
}

}  // namespace evtool::record
