#include "agent/sampler.hpp"

#include <sys/prctl.h>

#include <sys/resource.h>
#include "agent/allocation.hpp"
#include "agent/link.hpp"
#include "agent/own_memory.hpp"
#include "agent/threads.hpp"

namespace evtool::agent {

std::array<std::atomic<uint64_t>, 256> seen_capabilities;

namespace {

void note_capability(uint64_t capability) {
  for (std::atomic<uint64_t>& slot : seen_capabilities) {
    uint64_t seen = slot.load(std::memory_order_relaxed);
    if (seen == capability ||
        (seen == 0 && (slot.compare_exchange_strong(seen, capability) || seen == capability)))
      return;
  }
}

rts::Activity activity_outside_haskell() {
  if (this_thread.os_thread.is_main) return rts::Activity::scheduler;
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  return rts::activity_by_thread_name(name.data());
}

ThreadClock read_thread_clock(const Reply& plan) {
  ThreadClock& clock = this_thread.clock;
  const uint64_t cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
  if (plan.long_gap_ns != 0 && cpu_ns - clock.cpu_ns >= plan.long_gap_ns)
    clock.kernel_ns = read_kernel_time(RUSAGE_THREAD);
  clock.cpu_ns = cpu_ns;
  return clock;
}

// The walker makes thousands of small reads, each of which would otherwise be a call.
[[gnu::flatten]] void take_sample(RecordKind kind, const Reply& plan, const mcontext_t& machine,
                                  uint64_t now_ns, uint64_t amount) {
  rts::x86_64::Walk& walk = *new (this_thread.walk) rts::x86_64::Walk;
  SampleRecord sample{};
  sample.time_ns = now_ns;
  sample.amount = amount;
  const bool is_of_time = kind == RecordKind::sample || kind == RecordKind::kernel_caller;
  if (is_of_time) sample.clock = read_thread_clock(plan);
#if defined(__x86_64__)
  const auto value = [&](int name) { return static_cast<uint64_t>(machine.gregs[name]); };
  sample.ip = value(REG_RIP);
  if (plan.walk_stacks) {
    OwnMemory memory;
    rts::x86_64::StackWalker(memory, rts::candidate_layouts(plan.runtime), this_thread.os_thread,
                             walk)
        .walk({sample.ip, value(REG_RSP), value(REG_RBP), value(REG_R13)});
  }
#elif defined(__aarch64__)
  sample.ip = machine.pc;
#else
  (void)machine;
#endif
  if (walk.capability != rts::no_capability) note_capability(this_thread.os_thread.last_capability);
  sample.os_thread = this_thread.id;
  sample.haskell_thread = walk.haskell_thread;
  sample.capability = walk.capability;
  const bool is_outside =
      walk.activity == rts::Activity::scheduler && walk.capability == rts::no_capability;
  sample.activity = is_outside ? activity_outside_haskell() : walk.activity;
#if defined(__x86_64__)
  if (OwnMemory memory; is_of_time && amount != 0 && plan.timers_are_interim &&
                        walk.stack.depth != 0 &&
                        rts::x86_64::follows_system_call(memory, sample.ip))
    sample.activity = rts::Activity::kernel;
#endif
  sample.stack_state = walk.stack.state;
  if (!push_record(kind, &sample, sizeof sample, walk.stack.view()) &&
      kind != RecordKind::kernel_caller)
    ++channel()->lost_samples;
}

uint64_t time_behind_timer_signal(const Reply& plan, const siginfo_t& info) {
  if (plan.timers_are_interim) return plan.timer_period_ns;
  // A timer is checked only at ticks, which a thread that shares its core often misses.
  constexpr int most_missed = 64;
  return plan.timer_period_ns * static_cast<uint64_t>(1 + std::min(info.si_overrun, most_missed));
}

// A timer that expires in the kernel signals as the thread comes back from there.
void look_for_system_call(const Reply& plan, const siginfo_t& info,
                          [[maybe_unused]] const mcontext_t& machine) {
  if (!channel()->sampling.load(std::memory_order_relaxed)) return stop_timer();
#if defined(__x86_64__)
  OwnMemory memory;
  if (!rts::x86_64::follows_system_call(memory, static_cast<uint64_t>(machine.gregs[REG_RIP])))
    return;
#endif
  take_sample(RecordKind::kernel_caller, plan, machine, read_clock(CLOCK_MONOTONIC),
              plan.caller_period_ns * (1 + static_cast<uint64_t>(info.si_overrun)));
}

}  // namespace

uint64_t take_allocation_sample(RecordKind kind, const mcontext_t& machine, uint64_t bytes) {
  const Reply* plan = sampling_plan();
  if (plan == nullptr || !channel()->sampling) return 0;
  const uint64_t start_ns = read_clock(CLOCK_MONOTONIC);
  take_sample(kind, *plan, machine, start_ns, bytes);
  return this_thread.walk->capability != rts::no_capability ? this_thread.os_thread.last_capability
                                                            : 0;
}

void on_sample_signal(const siginfo_t& info, const mcontext_t& machine) {
  const Reply* plan = sampling_plan();
  if (plan == nullptr || !is_recorded()) {
    stop_timer();
    return;
  }
  const bool from_timer = is_from_own_timer(info);
  if (const auto fd = static_cast<std::size_t>(info.si_fd);
      !from_timer && fd < channel()->is_watchpoint.size() && channel()->is_watchpoint[fd])
    return take_large_allocation(machine, info.si_code == POLL_HUP);
  if (from_timer && this_thread.timer_finds_callers)
    return look_for_system_call(*plan, info, machine);
  if (from_timer && plan->timers_are_interim) request_event();
  if (!from_timer && !this_thread.timer_finds_callers) {
    const bool had_timer = this_thread.has_timer;
    stop_timer();
    if (plan->caller_period_ns != 0) start_caller_timer();
    // The timer has covered this first period of the perf event.
    if (had_timer) return;
  }
  if (!channel()->sampling.load(std::memory_order_relaxed)) {
    if (plan->timers_are_interim) stop_timer();
    return;
  }

  // If a sample takes longer than the period, the next signal is pending as it ends, and the thread
  // would never get on. So it is left alone for as long as the last sample took.
  constexpr uint64_t longest_rest_ns = 100'000;
  const uint64_t start_ns = read_clock(CLOCK_MONOTONIC);
  if (start_ns < this_thread.resting_until_ns) return;
  take_sample(RecordKind::sample, *plan, machine, start_ns,
              from_timer ? time_behind_timer_signal(*plan, info) : 0);
  const uint64_t end_ns = read_clock(CLOCK_MONOTONIC);
  // A longer time means that the thread was descheduled.
  const uint64_t took_ns = std::min(end_ns - start_ns, longest_rest_ns);
  this_thread.resting_until_ns = end_ns + took_ns;
  channel()->handler_ns.fetch_add(took_ns, std::memory_order_relaxed);
}

}  // namespace evtool::agent
