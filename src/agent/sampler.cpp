#include "agent/sampler.hpp"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "agent/link.hpp"
#include "agent/own_memory.hpp"
#include "rts/x86_64/stack_walker.hpp"

namespace evtool::agent {
namespace {

struct ThreadState {
  rts::x86_64::OsThread facts;
  uint32_t id = 0;
  timer_t timer{};
  bool has_timer = false;
  uint64_t resting_until_ns = 0;
};

EVTOOL_THREAD_LOCAL ThreadState this_thread;
std::atomic<bool> active{false};
std::atomic<bool> walk_stacks{false};
std::atomic<bool> ticker_is_next{false};
std::span<const rts::RuntimeLayout> layouts;
bool installed = false;
uint64_t timer_period_ns = 0;
pthread_key_t thread_exit_key;
struct sigaction programs_action {};  // What the program believes our signal does.

rts::Activity activity_outside_haskell() {
  if (this_thread.facts.is_main) return rts::Activity::scheduler;
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  return rts::activity_by_thread_name(name.data());
}

void take_sample(const mcontext_t& machine, uint64_t now_ns, int periods) {
  rts::x86_64::Walk walk;
  SampleRecord sample{};
  sample.time_ns = now_ns;
  sample.thread_cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
#if defined(__x86_64__)
  const auto value = [&](int name) { return static_cast<uint64_t>(machine.gregs[name]); };
  sample.ip = value(REG_RIP);
  if (walk_stacks.load(std::memory_order_acquire)) {
    OwnMemory memory;
    rts::x86_64::StackWalker(memory, layouts, this_thread.facts, walk)
        .walk({sample.ip, value(REG_RSP), value(REG_RBP), value(REG_R13)});
  }
#elif defined(__aarch64__)
  sample.ip = machine.pc;
#else
  (void)machine;
#endif
  sample.os_thread = this_thread.id;
  sample.haskell_thread = walk.haskell_thread;
  sample.capability = walk.capability;
  const bool is_outside =
      walk.activity == rts::Activity::scheduler && walk.capability == rts::no_capability;
  sample.activity = is_outside ? activity_outside_haskell() : walk.activity;
  sample.stack_state = walk.stack.state;
  for (int i = 0; i < periods; ++i) {
    if (!push_record(RecordKind::sample, &sample, sizeof sample, walk.stack.frames.data(),
                     walk.stack.depth))
      ++channel()->lost_samples;
  }
}

// If a sample takes longer than the period, the next signal is pending as it ends, and the thread
// would never get on. So it is left alone for as long as the last sample took.
void sample_unless_resting(const mcontext_t& machine, int periods) {
  constexpr uint64_t longest_rest_ns = 100'000;
  const uint64_t start_ns = read_clock(CLOCK_MONOTONIC);
  if (start_ns < this_thread.resting_until_ns) return;
  take_sample(machine, start_ns, periods);
  const uint64_t end_ns = read_clock(CLOCK_MONOTONIC);
  this_thread.resting_until_ns = end_ns + std::min(end_ns - start_ns, longest_rest_ns);
}

void pass_to_program(int signal, siginfo_t* info, void* context) {
  const struct sigaction action = programs_action;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  if ((action.sa_flags & SA_RESETHAND) != 0) programs_action = {};
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

void on_signal(int signal, siginfo_t* info, void* context) {
  const bool from_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == &active;
  if (!from_timer && info->si_code != POLL_IN) return pass_to_program(signal, info, context);
  if (!active || !channel()->sampling.load(std::memory_order_relaxed)) return;
  const int saved_errno = errno;
  // A timer is checked only at ticks, which a thread that shares its core often misses.
  constexpr int most_missed = 64;
  const int missed = from_timer ? std::min(info->si_overrun, most_missed) : 0;
  sample_unless_resting(static_cast<ucontext_t*>(context)->uc_mcontext, 1 + missed);
  errno = saved_errno;
}

// The program's own handler runs inside ours, so it needs the stack and the mask that it asked for.
int install_handler() {
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | (programs_action.sa_flags & SA_ONSTACK);
  action.sa_mask = programs_action.sa_mask;
  return next().sigaction(sample_signal, &action, nullptr);
}

void start_timer() {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal;
  event.sigev_value.sival_ptr = &active;
  event._sigev_un._tid = gettid();
  this_thread.has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &this_thread.timer) == 0;
  const timespec period{static_cast<time_t>(timer_period_ns / 1'000'000'000),
                        static_cast<long>(timer_period_ns % 1'000'000'000)};
  const itimerspec repeating{period, period};
  if (this_thread.has_timer) timer_settime(this_thread.timer, 0, &repeating, nullptr);
}

void announce(RecordKind kind) {
  const uint64_t id = this_thread.id;
  push_record(kind, &id, sizeof id);
}

void enter_thread() {
  if (this_thread.id != 0) return;
  this_thread.id = static_cast<uint32_t>(gettid());
  this_thread.facts.self = pthread_self();
  sigset_t ours;
  sigemptyset(&ours);
  sigaddset(&ours, sample_signal);
  pthread_sigmask(SIG_UNBLOCK, &ours, nullptr);
  pthread_setspecific(thread_exit_key, &this_thread);
  if (timer_period_ns != 0) return start_timer();
  announce(RecordKind::thread_started);
  wake_recorder();
}

void leave_thread(void* /*unused*/) {
  if (this_thread.has_timer) timer_delete(this_thread.timer);
  if (active) announce(RecordKind::thread_ended);
}

struct ThreadStart {
  void* (*function)(void*);
  void* argument;
};

void* run_thread(void* boxed) {
  const ThreadStart start = *static_cast<ThreadStart*>(boxed);
  std::free(boxed);
  this_thread.facts.stack_top = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  if (!channel()->closed) enter_thread();
  errno = 0;
  return start.function(start.argument);
}

// The RTS starts its ticker first, with signals blocked. Some versions print an error if a signal
// reaches it all the same.
bool is_starting_ticker() {
  sigset_t blocked;
  return ticker_is_next.exchange(false) && pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 &&
         sigismember(&blocked, sample_signal) == 1;
}

}  // namespace

void expect_ticker() { ticker_is_next = true; }

void start_sampling(const Reply& plan) {
  if (!plan.sample) return;
  if (!installed) {
    if (pthread_key_create(&thread_exit_key, leave_thread) != 0 ||
        next().sigaction(sample_signal, nullptr, &programs_action) != 0 || install_handler() != 0)
      return;
    installed = true;
  }
  timer_period_ns = plan.timer_period_ns;
  this_thread.facts.is_main = true;
  if (gettid() == getpid()) this_thread.facts.stack_top = getauxval(AT_RANDOM);
  layouts = rts::candidate_layouts(plan.runtime);
  walk_stacks.store(plan.walk_stacks, std::memory_order_release);
  active = true;
  enter_thread();
}

void forget_sampling() {
  active = false;
  this_thread = {};
}

}  // namespace evtool::agent

using namespace evtool;
using namespace evtool::agent;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved names.
EVTOOL_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                 void* (*function)(void*), void* argument) noexcept {
  const bool is_sampled = !is_starting_ticker() && active;
  auto* start = is_sampled ? static_cast<ThreadStart*>(std::malloc(sizeof(ThreadStart))) : nullptr;
  if (start == nullptr) return next().pthread_create(thread, attributes, function, argument);
  *start = {function, argument};
  const int error = next().pthread_create(thread, attributes, run_thread, start);
  if (error != 0) std::free(start);
  return error;
}

// A handler that the program installs for our signal gets its own signals, and none of ours.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EVTOOL_EXPORT int sigaction(int signal, const struct sigaction* action,
                            struct sigaction* old) noexcept {
  if (signal != sample_signal || !installed) return next().sigaction(signal, action, old);
  const struct sigaction before = programs_action;
  if (action != nullptr) programs_action = *action;
  if (old != nullptr) *old = before;
  return action != nullptr ? install_handler() : 0;
}
