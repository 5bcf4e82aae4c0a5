// Turns one process's raw samples into the log's: finds which fell inside a collection, accounts
// for system time, and interns addresses and stacks.
#pragma once

#include <deque>

#include "agent/protocol.hpp"
#include "record/files/log_series.hpp"

namespace evtool {

struct RawSample {
  u64 time_ns = 0;
  u64 ip = 0;
  u32 os_thread = 0;
  u32 haskell_thread = 0;
  u16 cap = no_cap;
  u8 activity = activity::unknown;
  u8 stack_state = stack_state::none;
};

class SampleFeed {
 public:
  // `announce` is called before anything is written, and returns the process's number.
  SampleFeed(LogSeries& log, AddressSpace& space, u32 pid, std::function<u32()> announce)
      : log_(log), space_(space), pid_(pid), announce_(std::move(announce)) {}

  void add_from_kernel(const RawSample& sample) { held_.push_back(sample); }
  // `period_ns` is 0 unless time without a sample is known to be system time.
  void add_from_agent(const agent::SampleRecord& record, std::span<const u64> stack, u64 period_ns);
  void add_collection(u64 start_ns, u64 end_ns);

  // Gives up waiting for a collection that would explain the older samples.
  void release_stale(u64 now_ns);
  void release_all() { release_until(~u64{0}); }
  void forget_thread(u32 thread) { accounted_ns_.erase(thread); }
  void forget_cpu_times() { accounted_ns_.clear(); }
  void forget_addresses();

 private:
  void release_until(u64 time_ns);
  void add_system_time(const agent::SampleRecord& record, u64 period_ns);
  void write(const RawSample& sample, std::span<const u64> stack);
  u32 frame(LogFile& file, u64 address);

  LogSeries& log_;
  AddressSpace& space_;
  u32 pid_;
  std::function<u32()> announce_;
  std::deque<RawSample> held_;  // The hook speaks only when a collection has ended.
  std::pair<u64, u64> last_collection_;
  IntMap<u64> accounted_ns_;
  IntMap<u32> frames_;
  u32 edition_ = 0;
  u64 maps_read_ns_ = 0;
  // The last stack, outermost first. The next one mostly begins the same way.
  std::vector<u64> last_addresses_;
  std::vector<u32> last_frames_;
  std::vector<u32> last_nodes_;
};

}  // namespace evtool
