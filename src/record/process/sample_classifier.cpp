#include "record/process/sample_classifier.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace evtool {

void SampleFeed::add_from_agent(const agent::SampleRecord& record, std::span<const u64> stack,
                                u64 period_ns) {
  const RawSample sample{record.time_ns,
                         record.ip,
                         record.os_thread,
                         record.haskell_thread,
                         static_cast<u16>(record.capability),
                         static_cast<u8>(record.activity),
                         static_cast<u8>(record.stack_state)};
  if (period_ns != 0) add_system_time(record, period_ns);
  if (sample.activity == activity::scheduler || sample.activity == activity::unknown)
    return held_.push_back(sample);
  // Running Haskell code shows that no collection is under way.
  if (sample.activity == activity::haskell) release_until(sample.time_ns);
  write(sample, stack);
}

// Signals come only from user mode, as one raised in a system call would interrupt it. The
// periods that a thread's CPU clock shows but no signal did were spent in the kernel.
void SampleFeed::add_system_time(const agent::SampleRecord& record, u64 period_ns) {
  constexpr u64 longest_gap_ns = 600 * second_ns;
  const auto [entry, is_first] = accounted_ns_.try_emplace(record.os_thread, record.thread_cpu_ns);
  if (is_first) return;
  u64& accounted_ns = entry.value();
  accounted_ns = std::min(accounted_ns + period_ns, record.thread_cpu_ns + period_ns);
  if (record.thread_cpu_ns > accounted_ns + longest_gap_ns) accounted_ns = record.thread_cpu_ns;
  for (; accounted_ns + period_ns <= record.thread_cpu_ns; accounted_ns += period_ns) {
    const u64 ago_ns =
        std::min(record.thread_cpu_ns - accounted_ns - period_ns / 2, record.time_ns);
    held_.push_back({.time_ns = record.time_ns - ago_ns,
                     .os_thread = record.os_thread,
                     .activity = activity::kernel});
  }
}

void SampleFeed::add_collection(u64 start_ns, u64 end_ns) {
  last_collection_ = {start_ns, end_ns};
  release_until(end_ns);
}

void SampleFeed::release_stale(u64 now_ns) {
  if (held_.empty()) return;
  const u64 patience_ns =
      held_.front().activity == activity::scheduler ? 60 * second_ns : second_ns;
  release_until(now_ns - std::min(now_ns, patience_ns));
}

void SampleFeed::release_until(u64 time_ns) {
  for (; !held_.empty() && held_.front().time_ns <= time_ns; held_.pop_front()) {
    RawSample& sample = held_.front();
    if (sample.time_ns >= last_collection_.first && sample.time_ns <= last_collection_.second)
      sample.activity = activity::gc;
    write(sample, {});
  }
}

void SampleFeed::forget_addresses() {
  frames_.clear();
  last_addresses_.clear();
}

u32 SampleFeed::frame(LogFile& file, u64 address) {
  if (const auto known = frames_.find(address); known != frames_.end()) return known->second;
  FileAddress place = space_.locate(address);
  // Without perf nothing tells of a library that is loaded later.
  if (place.file == nullptr && now_ns() - maps_read_ns_ > second_ns / 100) {
    maps_read_ns_ = now_ns();
    space_.read_from_proc();
    place = space_.locate(address);
  }
  return frames_[address] = file.frame(place);
}

void SampleFeed::write(const RawSample& sample, std::span<const u64> stack) {
  LogFile* file = log_.file();
  if (file == nullptr) return;
  if (std::exchange(edition_, log_.edition()) != log_.edition()) forget_addresses();
  const u32 process = announce_();
  if (!stack.empty()) {
    const auto shared = static_cast<std::size_t>(
        std::mismatch(last_addresses_.begin(), last_addresses_.end(), stack.rbegin(), stack.rend())
            .first -
        last_addresses_.begin());
    last_addresses_.assign(stack.rbegin(), stack.rend());
    last_frames_.resize(shared);
    last_nodes_.resize(shared);
    for (std::size_t i = shared; i < stack.size(); ++i)
      last_frames_.push_back(frame(*file, last_addresses_[i]));
    file->complete_stack(last_frames_, last_nodes_);
  }
  file->add_sample(
      log_.log_time(sample.time_ns), {log_.numbers.cap(process, sample.cap), process},
      {pid_, sample.os_thread, log_.numbers.thread(process, sample.haskell_thread), sample.activity,
       sample.stack_state, sample.ip == 0 ? 0 : frame(*file, sample.ip),
       stack.empty() ? 0 : last_nodes_.back()});
  ++log_.result.totals.samples;
}

}  // namespace evtool
