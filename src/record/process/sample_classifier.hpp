// Finds which of a process's samples fell inside a collection, and adds samples for its time in
// the kernel. The hook tells of a collection only at its end, so a sample that may belong to one is
// held until that is known.
#pragma once

#include <deque>

#include "base/interner.hpp"
#include "record/process/sample_sink.hpp"

namespace evtool::record {

class SampleClassifier final : public SampleSink {
 public:
  // `next` must outlive this.
  explicit SampleClassifier(SampleSink& next) : next_(next) {}

  void add(const RawSample& sample, std::span<const u64> stack) override;
  // Call it before `add`, with the thread's CPU clock at that sample, if a period without a sample
  // is known to have been spent in the kernel.
  void add_kernel_time(const RawSample& sample, u64 thread_cpu_ns, u64 period_ns);
  void add_collection(u64 start_ns, u64 end_ns);

  // Gives up waiting for a collection that would explain the older samples.
  void release_stale(u64 now_ns);
  void release_all() { release_until(~u64{0}); }
  void forget_thread(u32 thread) { accounted_ns_.erase(thread); }
  void forget_cpu_times() { accounted_ns_.clear(); }

 private:
  void release_until(u64 time_ns);

  SampleSink& next_;
  std::deque<RawSample> held_;
  std::pair<u64, u64> last_collection_;
  IntMap<u64> accounted_ns_;  // By thread: how much of its CPU clock its samples stand for.
};

}  // namespace evtool::record
