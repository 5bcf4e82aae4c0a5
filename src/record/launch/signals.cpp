#include "record/launch/signals.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

namespace evtool::record {

namespace {

constexpr std::array stop_signals{SIGTSTP, SIGTTIN, SIGTTOU};

// These tell of the recorder's own children, writes and limits.
bool concerns_recorder(const signalfd_siginfo& info) {
  const bool from_kernel = info.ssi_code > 0;
  return static_cast<pid_t>(info.ssi_pid) == getpid() ||
         (from_kernel && (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGXCPU));
}

}  // namespace

bool is_stop(int signal) {
  return std::find(stop_signals.begin(), stop_signals.end(), signal) != stop_signals.end();
}

bool Signals::asks_to_end(int signal) const {
  if (signal == SIGHUP) return !ignores_hangup_;
  return signal != SIGCHLD && signal != SIGCONT && signal != SIGURG && signal != SIGWINCH &&
         !is_stop(signal);
}

Signals::Signals() {
  // A blocked signal arrives even if it is ignored, as under nohup.
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  ignores_hangup_ = hangup.sa_handler == SIG_IGN;
  sigset_t blocked;
  sigfillset(&blocked);
  sigprocmask(SIG_BLOCK, &blocked, &original_mask_);
  fd_ = Fd(signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd_) throw_errno("cannot watch for signals");
}

void Signals::forward_to(pid_t program) {
  program_ = program;
  helper_.emplace(program);
}

void Signals::handle(const std::function<void(int signal)>& on_each) {
  for (signalfd_siginfo info{}; read(fd_.get(), &info, sizeof info) == sizeof info;) {
    if (concerns_recorder(info)) continue;
    on_each(static_cast<int>(info.ssi_signo));
    if (program_ != 0) forward(info);
  }
}

void Signals::forward(const signalfd_siginfo& info) {
  const auto signal = static_cast<int>(info.ssi_signo);
  const bool reached_group = helper_->also_got(signal);
  const auto sender = static_cast<pid_t>(info.ssi_pid);
  // What the program sends to its parent is not meant for itself.
  if (sender == helper_->pid() || sender == program_ ||
      (reached_group && getpgid(program_) == getpgrp()))
    return;
  // A SIGCONT that has come meanwhile has cancelled the stop, and the helper's copy of it.
  sigset_t pending;
  sigpending(&pending);
  if (is_stop(signal) && sigismember(&pending, SIGCONT) == 1) return;
  if (info.ssi_code == SI_QUEUE) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    sigqueue(program_, signal, {.sival_ptr = reinterpret_cast<void*>(info.ssi_ptr)});
  } else {
    kill(program_, signal);
  }
}

void Signals::stop_recorder(int signal) {
  if (helper_) helper_->watch_stopped_program();
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

}  // namespace evtool::record
