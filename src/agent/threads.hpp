// The threads that the agent samples. Each gets a stack for the signal handler, so that a sample
// needs none of the program's stack, and a source of signals.
#pragma once

#include <csignal>

#include "agent/libc.hpp"
#include "agent/protocol.hpp"
#include "rts/x86_64/stack_walker.hpp"

namespace evtool::agent {

struct ThreadState {
  enum class Phase : std::uint8_t {
    unseen,
    sampled,
    // Our signal is truly blocked, as the program blocks it and has a use for it of its own.
    paused,
    not_sampled,
  };

  Phase phase = Phase::unseen;
  bool program_blocks_signal = false;  // The kernel's mask differs while the thread is sampled.
  bool has_timer = false;
  bool timer_finds_callers = false;
  bool wants_event = false;
  uint32_t id = 0;
  uint32_t pauses = 0;
  int timer = 0;
  rts::x86_64::OsThread os_thread = {};
  ThreadClock clock = {};  // At the last sample.
  uint64_t resting_until_ns = 0;
  stack_t own_stack = {};
  stack_t programs_stack = {};  // Only one that is too small for a signal, and so is not in force.
  rts::x86_64::Walk* walk = nullptr;  // It is large, so it lies beside the stack and not on it.
};

extern EVTOOL_THREAD_LOCAL ThreadState this_thread;

// The recorder's plan. Null until sampling has started in this process.
const Reply* sampling_plan();
// Applies `plan` to the calling thread and to all that the agent sees from now on.
void start_sampling(const Reply& plan);
// In a forked child, before `start_sampling`.
void forget_sampling();
// Call it when a runtime is about to start, or to restart after a fork.
void expect_ticker();

// Threads that are older than the runtime are taken in when they next call into the agent.
void enter_unseen_thread();
inline void notice_thread() {
  if (this_thread.phase == ThreadState::Phase::unseen) enter_unseen_thread();
}

// These act on the calling thread, and are safe in a signal handler.
bool report_thread(RecordKind kind);  // False if the ring had no room.
void start_signals();
void stop_signals();
void stop_timer();
void start_caller_timer();
void request_event();
bool is_from_own_timer(const siginfo_t& info);
// `whose` is as for getrusage.
uint64_t read_kernel_time(int whose);

}  // namespace evtool::agent
