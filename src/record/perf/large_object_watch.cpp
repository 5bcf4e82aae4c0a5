#include "record/perf/large_object_watch.hpp"

#include <sys/ioctl.h>

#include "base/clock.hpp"
#include "record/perf/watchpoint.hpp"

namespace evtool::record {

void LargeObjectWatch::remove_thread(std::uint32_t key) {
  const auto found = threads_.find(key);
  if (found == threads_.end()) return;
  if (found->second.event)
    channel_.is_watchpoint[static_cast<std::size_t>(found->second.event.get())] = false;
  threads_.erase(found);
}

void LargeObjectWatch::end_burst(std::uint32_t key) {
  if (threads_.contains(key)) threads_[key].is_watched = false;
}

bool LargeObjectWatch::update() {
  constexpr int hits_in_burst = 256;
  constexpr std::uint64_t bursts_apart_ns = second_ns / 2;
  const std::uint64_t address = channel_.large_words_address;
  bool watches_all = address != 0 && !is_refused_ && !threads_.empty();
  for (auto& [key, thread] : threads_) {
    if (address == 0 || is_refused_) break;
    if (!thread.event) {
      thread.event = open_write_event(thread.id, address, rts::word_size, agent::sample_signal);
      is_refused_ = !thread.event && errno != ESRCH;
      if (static_cast<std::size_t>(thread.event.get()) >= channel_.is_watchpoint.size()) {
        thread.event = {};
        continue;
      }
      channel_.is_watchpoint[static_cast<std::size_t>(thread.event.get())] = true;
    }
    if (!thread.is_watched && now_ns() - thread.burst_began_ns >= bursts_apart_ns) {
      thread.burst_began_ns = now_ns();
      thread.is_watched = ioctl(thread.event.get(), PERF_EVENT_IOC_REFRESH, hits_in_burst) == 0;
    }
    watches_all = watches_all && thread.is_watched;
  }
  return watches_all && !is_refused_;
}

}  // namespace evtool::record
