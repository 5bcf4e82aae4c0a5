// Why threads could not go on: a lock that they queued for, or a thread that did not give way.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "evtool/events.hpp"
#include "model/interval.hpp"

namespace evtool::analysis {

// What is remembered of a thread's earlier waits.
struct WaitHistory {
  u64 timed_wait_ns = 0;  // Its latest wait for a timer or for I/O.
  u32 waker = 0;
  u32 woken = 0;  // The thread that it woke last.
  // How many threads in a row were each woken by one that had itself been waiting.
  u16 chain = 0;
  bool is_manager = false;
};

// A lock passes from waiter to waiter without end. A queue's chain begins anew at its producer, and
// two threads that take turns wake each other. Returns whether the wait was for a lock.
inline bool pass_on(u32 waker_id, WaitHistory& waker, u32 woken_id, WaitHistory& woken) {
  constexpr u16 long_chain = 16;
  const bool is_reply = waker.waker == woken_id || woken.woken == waker_id;
  woken.chain = is_reply ? 0 : std::min<u16>(waker.chain + 1, long_chain);
  woken.waker = waker_id;
  waker.woken = woken_id;
  return woken.chain == long_chain;
}

class Stalls {
 public:
  // The runtime switches threads every 20 ms, if they let it.
  static constexpr u64 long_run_ns = 200'000'000;

  struct LongRun {
    model::Interval time{0, 0};
    u32 thread = 0;
    u16 cap = 0;
    bool is_foreign_call = false;
  };
  struct Starvation {
    LongRun longest;
    u32 victim = 0;
    u64 total_ns = 0;
  };
  // The waits for one thread to reach a safe point.
  struct HoldUp {
    u64 total_ns = 0;
    std::vector<model::Interval> first_waits;
  };

  void request_collection(u64 time_ns, u16 cap) {
    if (!request_) request_ = {time_ns, cap};
  }
  // Each capability begins the collection as it stops, and the one that asked for it does so last.
  void begin_collection(u16 cap) {
    if (request_ && request_->cap == cap) end_request();
  }
  void stop(const LongRun& run) {
    if (request_) {
      request_->last_thread = run.thread;
      request_->last_stop_ns = run.time.end_ns;
    }
    if (run.time.length() >= long_run_ns) [[unlikely]]
      add_long_run(run);
  }
  // `usual_ns` is how long the thread waited the time before, or 0 if it was ready to run on `cap`.
  void end_long_wait(u32 thread, model::Interval wait, u64 usual_ns, std::optional<u16> cap);

  std::map<u32, HoldUp> hold_ups;  // By thread.
  std::optional<Starvation> starvation;

 private:
  struct Request {
    u64 time_ns;
    u16 cap;
    u32 last_thread = 0;
    u64 last_stop_ns = 0;
  };

  void end_request();
  void add_long_run(const LongRun& run);

  std::optional<Request> request_;
  std::optional<LongRun> unblamed_;
};

}  // namespace evtool::analysis
