// Follows each thread's and each capability's state. Feed it in time order.
#pragma once

#include <deque>
#include <map>

#include "analysis/threads/stalls.hpp"
#include "base/interner.hpp"
#include "eventlog/code_names.hpp"
#include "model/interval.hpp"
#include "query/per_cap.hpp"
#include "query/per_thread.hpp"
#include "query/thread_state.hpp"
#include "rts/libraries.hpp"

namespace evtool::analysis {

// The waits for one reason, which is a stop status.
struct Blocking {
  u64 total_ns = 0;
  u64 count = 0;
  u16 status = 0;
};

struct ThreadTimes {
  void add(const ThreadTimes& other);
  [[nodiscard]] u64 blocked_total_ns() const;
  [[nodiscard]] Blocking blocked_on(std::size_t status) const;
  Blocking& blocking(u16 status) {
    for (Blocking& known : blocked) {
      if (known.status == status) return known;
    }
    return blocked.emplace_back(Blocking{.status = status});
  }

  u32 threads = 0;
  u32 queuers = 0;  // Those that waited for a lock.
  u64 running_ns = 0;
  u64 runnable_ns = 0;
  u64 gc_ns = 0;  // Runnable, but the world was stopped.
  u64 migrations = 0;
  u64 max_delay_ns = 0;
  Blocking queued;  // The part of its waits that was for a lock.

  // Most threads have one or two reasons, and a log may have a million threads.
  std::vector<Blocking> blocked;
};

class Scheduler {
 public:
  static constexpr std::size_t most_delays = 100;
  // Past this many, a finished thread is kept only in its group.
  static constexpr std::size_t most_threads = 20'000;

  struct Thread {
    u64 since_ns = 0;
    u64 gc_then_ns = 0;
    query::ThreadState state = query::ThreadState::unknown;
    // Its last run followed a wait that nothing ended, as when the runtime kills it at exit.
    bool ran_unwoken = false;
    u16 status = 0;
    u16 cap = no_cap;
    u32 label = 0;
    u32 id = 0;
    u64 created_ns = 0;
    WaitHistory history;
    ThreadTimes times;
  };
  struct Cap {
    Thread* thread = nullptr;
    std::optional<u64> collecting_since_ns;
    u64 running_ns = 0;
    u64 gc_ns = 0;
    bool exists = false;
  };
  struct Delay {
    u64 length_ns;
    u64 start_ns;
    u32 thread;
    u32 label;
    u16 cap;
  };

  Scheduler(model::Interval covered, std::size_t steps, std::optional<bool> is_threaded)
      : busy(covered, steps), extent_(covered), is_threaded_(is_threaded) {}

  void on(const RawEvent& raw, const CreateThread& e);
  void on(const RawEvent& raw, const RunThread& e);
  void on(const RawEvent& raw, const StopThread& e);
  void on(const RawEvent& raw, const ThreadRunnable& e);
  void on(const RawEvent& raw, const ThreadWakeup& e);
  void on(const RawEvent& raw, const MigrateThread& e) {
    thread(e.thread).times.migrations += extent().contains(raw.time_ns) ? 1 : 0;
  }
  void on(const RawEvent& /*raw*/, const ThreadLabel& e) {
    thread(e.thread).label = labels.intern(e.text);
    thread(e.thread).history.is_manager = rts::is_manager_label(e.text);
  }
  void on(const RawEvent& /*raw*/, const CapCreate& e) { caps[e.capability].exists = true; }
  void on(const RawEvent& raw, const RequestSeqGc& /*e*/) {
    stalls.request_collection(raw.time_ns, raw.cap);
  }
  void on(const RawEvent& raw, const RequestParGc& /*e*/) {
    stalls.request_collection(raw.time_ns, raw.cap);
  }
  void on(const RawEvent& raw, const GcStart& e);
  void on(const RawEvent& raw, const GcEnd& e);

  // Closes what is still open at the end of the extent.
  void finish();

  [[nodiscard]] model::Interval extent() const { return extent_; }
  // Its label, with the numbers left out.
  [[nodiscard]] std::string group_of(const Thread& thread) const;

  query::PerThread<Thread> threads;
  std::map<std::string, ThreadTimes> groups;  // By label, with its numbers left out.
  query::PerCap<Cap> caps;
  std::vector<Delay> delays;  // Longest first.
  Interner labels;
  model::Steps busy;
  Stalls stalls;
  u64 any_running_ns = 0;  // While at least one thread ran.
  u64 threads_folded = 0;
  bool saw_gc = false;

 private:
  [[gnu::always_inline]] Thread& thread(u32 id) {
    Thread& found = threads[id];
    found.id = id;
    return found;
  }
  void enter(Thread& thread, query::ThreadState state, u64 time_ns);
  void wake(const RawEvent& raw, const query::WakesThread auto& e);
  void end_wait(Thread& thread, Thread* waker, u64 time_ns);
  void add_to_group(const Thread& thread);
  void fold_oldest_finished();

  model::Interval extent_;
  query::UnionClock gc_;
  query::UnionClock running_;
  std::optional<bool> is_threaded_;
  // A parent may label a thread after it has finished, so finished threads wait here to be folded.
  std::deque<u32> finished_;
};

}  // namespace evtool::analysis
