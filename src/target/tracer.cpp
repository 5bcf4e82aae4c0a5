#include "target/tracer.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "target/proc.hpp"

namespace evtool::target {
namespace {

constexpr int any_change = WEXITED | WSTOPPED | __WALL | __WNOTHREAD;
constexpr int system_call_stop = SIGTRAP | 0x80;

long trace(__ptrace_request request, pid_t thread, long data = 0) {
  return ptrace(request, thread, nullptr, data);
}

bool transfer_registers(__ptrace_request request, pid_t thread, user_regs_struct& all) {
  iovec place{&all, sizeof all};
  return ptrace(request, thread, NT_PRSTATUS, &place) == 0 && place.iov_len == sizeof all;
}

// Some calls, epoll_wait among them, fail with EINTR after any stop. This makes one start again
// unless a handler runs, as most others do. A new start also starts its timeout again, so a signal
// that the process ignores, and which may keep coming, does this only to a wait without an end.
void restart_interrupted_call([[maybe_unused]] pid_t thread, [[maybe_unused]] bool is_own_stop) {
#if defined(__x86_64__)
  constexpr long restart_unless_handled = -514;  // ERESTARTNOHAND
  user_regs_struct all{};
  if (!transfer_registers(PTRACE_GETREGSET, thread, all) || static_cast<long>(all.rax) != -EINTR)
    return;
  const auto call = static_cast<long>(all.orig_rax);
  const bool is_endless =
      ((call == SYS_epoll_wait || call == SYS_epoll_pwait) && static_cast<int>(all.r10) < 0) ||
      (call == SYS_rt_sigtimedwait && all.rdx == 0);
  if (call < 0 || call == SYS_close || call == SYS_connect || !(is_own_stop || is_endless)) return;
  all.rax = static_cast<unsigned long>(restart_unless_handled);
  transfer_registers(PTRACE_SETREGSET, thread, all);
#endif
}

// SIGCHLD ends the tracer's wait. Without SA_NOCLDSTOP, every stop would raise it too.
void allow_waking() {
  struct sigaction action {};
  action.sa_handler = [](int) {};
  action.sa_flags = SA_NOCLDSTOP;
  sigaction(SIGCHLD, &action, nullptr);
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, SIGCHLD);
  pthread_sigmask(SIG_SETMASK, &others, nullptr);
}

}  // namespace

// Ends the wait of the thread that made it.
class Tracer::Alarm {
 public:
  Alarm() {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGCHLD;
    event._sigev_un._tid = gettid();
    exists_ = timer_create(CLOCK_MONOTONIC, &event, &timer_) == 0;
  }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() {
    if (exists_) timer_delete(timer_);
  }

  void set(std::uint64_t time_ns) const {
    const itimerspec once{
        {}, {static_cast<time_t>(time_ns / second_ns), static_cast<long>(time_ns % second_ns)}};
    if (exists_) timer_settime(timer_, TIMER_ABSTIME, &once, nullptr);
  }

 private:
  timer_t timer_{};
  bool exists_;
};

std::string why_refused(pid_t pid) {
  if (has_ended(pid)) return "it has ended";
  if (const pid_t tracer = tracer_of(pid))
    return fmt::format("{} ({}) is tracing it already", name_of(tracer), tracer);
  const char* scope_path = "/proc/sys/kernel/yama/ptrace_scope";
  const std::string scope =
      access(scope_path, R_OK) == 0 ? std::string(trim(read_file(scope_path, 64))) : "0";
  if (scope != "0")
    return fmt::format(
        "ptrace is refused, as kernel.yama.ptrace_scope is {}; set it to 0, or run evtool with "
        "CAP_SYS_PTRACE",
        scope);
  return "ptrace is refused; the process must be yours, kernel.yama.ptrace_scope 0, and a "
         "container needs --cap-add SYS_PTRACE";
}

Tracer::Tracer(pid_t pid, Listener& listener) : pid_(pid), listener_(listener) {
  std::promise<void> started;
  std::future<void> outcome = started.get_future();
  thread_ = std::thread(&Tracer::run, this, std::move(started));
  try {
    outcome.get();
  } catch (...) {
    thread_.join();
    throw;
  }
}

void Tracer::seize_all() {
  constexpr long options =
      PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD;
  // An earlier tracer's thread lets go a moment after it has been joined.
  for (int tries = 0; trace(PTRACE_SEIZE, pid_, options) != 0; ++tries) {
    if (errno != EPERM || tries == 20) throw Error(why_refused(pid_));
    usleep(200);
  }
  threads_.insert(pid_);
  for (std::size_t known = 0; known != threads_.size();) {
    known = threads_.size();
    for (const pid_t thread : threads_of(pid_)) {
      if (!threads_.contains(thread) && trace(PTRACE_SEIZE, thread, options) == 0)
        threads_.insert(thread);
    }
  }
}

void Tracer::run(std::promise<void> started) {
  try {
    allow_waking();
    seize_all();
    listener_.on_start(*this);
  } catch (...) {
    listener_.on_leave();
    started.set_exception(std::current_exception());
    return;
  }
  started.set_value();
  try {
    const Alarm alarm;
    while (!is_done_) {
      if (const std::function<void()>* work = work_) {
        is_working_ = true;
        (*work)();
        work_ = nullptr;
        is_working_ = false;
      } else {
        wait_for_next(alarm);
      }
    }
  } catch (const std::exception& error) {
    failure_ = error.what();
  }
  listener_.on_leave();
  has_left_ = true;
}

bool Tracer::call(const std::function<void()>& work) {
  if (has_left_) return false;
  work_ = &work;
  // A signal that comes just before the wait begins is lost, so it is repeated.
  while (work_ != nullptr && !has_left_) {
    if (!is_working_) pthread_kill(thread_.native_handle(), SIGCHLD);
    usleep(100);
  }
  return work_ == nullptr;
}

void Tracer::leave() {
  if (!thread_.joinable()) return;
  call([&] {
    listener_.on_leave();
    // A last signal of the listener's may be on its way, and must not reach the program.
    let_run(second_ns / 2000);
    is_done_ = true;
  });
  thread_.join();
}

std::optional<ThreadRegisters> Tracer::registers(pid_t thread) {
  user_regs_struct all{};
  if (!transfer_registers(PTRACE_GETREGSET, thread, all)) return std::nullopt;
  return thread_registers(thread, &all);
}

std::vector<ThreadRegisters> Tracer::stop_all() {
  std::vector<pid_t> running;
  for (const pid_t thread : threads_) {
    if (trace(PTRACE_INTERRUPT, thread) == 0) running.push_back(thread);
  }
  // One that takes longer is held in the kernel, and will stop before it runs any of its own code.
  const std::uint64_t deadline_ns = now_ns() + second_ns / 2;
  std::vector<ThreadRegisters> stopped;
  for (int round = 0; !running.empty() && now_ns() < deadline_ns; ++round) {
    if (round != 0) usleep(20);
    std::erase_if(running, [&](pid_t thread) {
      siginfo_t info{};
      if (waitid(P_PID, static_cast<id_t>(thread), &info, any_change | WNOWAIT | WNOHANG) != 0)
        return true;
      if (info.si_pid == 0) return false;
      if (info.si_status == (SIGTRAP | PTRACE_EVENT_STOP << 8))
        restart_interrupted_call(thread, true);
      if (const auto found = registers(thread)) stopped.push_back(*found);
      return true;
    });
  }
  return stopped;
}

bool Tracer::let_run(std::uint64_t time_ns) {
  for (const std::uint64_t end_ns = now_ns() + time_ns; !is_done_;) {
    const bool was_busy = handle_next(false);
    if (now_ns() >= end_ns + (was_busy ? second_ns / 100 : 0)) break;
    if (!was_busy) usleep(20);
  }
  return !is_done_;
}

// Waking an idle processor can take longer than all else that a stop involves, above all in a
// virtual machine. So the tracer is awake already when a stop is due.
void Tracer::wait_for_next(const Alarm& alarm) {
  constexpr std::uint64_t margin_ns = 150'000;
  const std::uint64_t now = now_ns();
  std::erase_if(expected_stops_, [&](const auto& entry) { return entry.second + margin_ns < now; });
  std::uint64_t due_ns = ~std::uint64_t{0};
  for (const auto& [thread, time_ns] : expected_stops_)
    due_ns = std::min(due_ns, time_ns - margin_ns);
  if (due_ns <= now) {
    if (!handle_next(false)) sched_yield();
    return;
  }
  if (!expected_stops_.empty()) alarm.set(due_ns);
  handle_next(true);
}

bool Tracer::handle_next(bool waits) {
  siginfo_t info{};
  if (waitid(P_ALL, 0, &info, any_change | WNOWAIT | (waits ? 0 : WNOHANG)) != 0)
    is_done_ = errno != EINTR;
  const pid_t thread = info.si_pid;
  if (thread == 0) return false;
  if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED) {
    handle_stop(thread, info.si_status);
  } else if (thread == pid_) {
    is_done_ = true;  // Its status is for its parent to collect.
  } else {
    threads_.erase(thread);
    waitid(P_PID, static_cast<id_t>(thread), &info, any_change | WNOHANG);
  }
  return true;
}

void Tracer::handle_stop(pid_t thread, int status) {
  const int signal = status & 0xff;
  const int event = status >> 8;
  int passed_signal = 0;
  if (!threads_.contains(thread) && event == PTRACE_EVENT_STOP) {
    // clone also makes processes, which are not ours to trace.
    if (!has_thread(pid_, thread)) {
      trace(PTRACE_DETACH, thread);
      return;
    }
    threads_.insert(thread);
    listener_.on_new_thread(thread);
  }
  if (event == PTRACE_EVENT_STOP) {
    stop_signal_ = signal == SIGTRAP ? 0 : signal;
    if (signal != SIGTRAP) {
      trace(PTRACE_LISTEN, thread);
      return;
    }
    restart_interrupted_call(thread, true);
  } else if (event == PTRACE_EVENT_EXIT) {
    listener_.on_thread_exit(thread);
    threads_.erase(thread);
  } else if (event == PTRACE_EVENT_EXEC) {
    threads_ = {pid_};
    is_done_ = !listener_.on_exec();
  } else if (siginfo_t info{}; event == 0 && signal != system_call_stop &&
                               ptrace(PTRACE_GETSIGINFO, thread, nullptr, &info) == 0 &&
                               !listener_.on_signal(thread, info)) {
    passed_signal = signal;
    restart_interrupted_call(thread, false);
  }
  trace(!is_done_ && listener_.wants_system_calls() ? PTRACE_SYSCALL : PTRACE_CONT, thread,
        passed_signal);
}

}  // namespace evtool::target
