#include "record/launch/signals.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "target/proc.hpp"

namespace evtool::record {
namespace {

constexpr std::array forwarded{SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM};

// Nothing in a signal says whether it was sent to one process or to its group, and a second
// one can kill a program that was shutting down. So an idle member of the group is asked if it got
// one.
[[noreturn]] void run_signal_probe(int socket, pid_t recorder) {
  prctl(PR_SET_NAME, "signal-probe");
  // Or `pkill -f evtool` would look like a signal to the group.
  std::fill_n(program_invocation_name, target::read_proc(getpid(), "cmdline").size(), '\0');
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (standard != socket) close(standard);
  }
  for (int signal = 0;
       getppid() == recorder && read(socket, &signal, sizeof signal) == sizeof signal;) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    const timespec patience{0, 20'000'000};
    const bool got_it = sigtimedwait(&wanted, nullptr, &patience) == signal;
    send(socket, &got_it, sizeof got_it, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

Signals::Signals() {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : forwarded) sigaddset(&blocked, signal);
  // A closed pipe and a file-size limit then show as failed writes.
  for (const int signal : {SIGCHLD, SIGPIPE, SIGXFSZ}) sigaddset(&blocked, signal);
  sigprocmask(SIG_BLOCK, &blocked, &original_mask_);
  fd_ = Fd(signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd_) throw_errno("cannot watch for signals");
}

Signals::~Signals() {
  if (probe_ <= 0) return;
  kill(probe_, SIGKILL);
  waitpid(probe_, nullptr, 0);
}

void Signals::forward_to(pid_t program) {
  program_ = program;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  probe_socket_ = Fd(ends[0]);
  const Fd its_end(ends[1]);
  const timeval patience{1, 0};
  setsockopt(probe_socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const pid_t recorder = getpid();
  probe_ = fork();
  if (probe_ == 0) run_signal_probe(its_end.get(), recorder);
}

bool Signals::reached_whole_group(int signal) {
  bool got_it = false;
  return send(probe_socket_.get(), &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
         read(probe_socket_.get(), &got_it, sizeof got_it) == sizeof got_it && got_it;
}

bool Signals::handle() {
  bool stop = false;
  for (signalfd_siginfo info{}; read(fd_.get(), &info, sizeof info) == sizeof info;) {
    const auto signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGCHLD || signal == SIGPIPE || signal == SIGXFSZ) continue;
    stop = true;
    if (program_ == 0) continue;
    if (!(reached_whole_group(signal) && getpgid(program_) == getpgrp())) kill(program_, signal);
  }
  return stop;
}

}  // namespace evtool::record
