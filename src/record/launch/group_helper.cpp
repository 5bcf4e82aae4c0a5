#include "record/launch/group_helper.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "target/proc.hpp"

namespace evtool::record {

namespace {

// Any other request is the number of a signal.
constexpr int watch_request = 0;

bool receives(int signal) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, signal);
  const timespec patience{0, 20'000'000};
  return sigtimedwait(&wanted, nullptr, &patience) == signal;
}

void watch(int socket, pid_t recorder, pid_t program) {
  constexpr int interval_ms = 50;
  for (pollfd request{socket, POLLIN, 0}; poll(&request, 1, interval_ms) == 0;) {
    if (!target::is_stopped(program) && target::is_stopped(recorder)) kill(recorder, SIGCONT);
  }
}

[[noreturn]] void run_helper(int socket, pid_t recorder, pid_t program) {
  prctl(PR_SET_NAME, "signal-helper");
  // Or `pkill -f evtool` would look like a signal to the group.
  std::fill_n(program_invocation_name, target::read_proc(getpid(), "cmdline").size(), '\0');
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (socket != STDERR_FILENO) close(STDERR_FILENO);
  for (int request = 0;
       getppid() == recorder &&
       TEMP_FAILURE_RETRY(read(socket, &request, sizeof request)) == sizeof request;) {
    if (request == watch_request) {
      watch(socket, recorder, program);
    } else {
      const bool got_it = receives(request);
      send(socket, &got_it, sizeof got_it, MSG_NOSIGNAL);
    }
  }
  _exit(0);
}

}  // namespace

GroupHelper::GroupHelper(pid_t program) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = Fd(ends[0]);
  const Fd its_end(ends[1]);
  const timeval patience{1, 0};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const pid_t recorder = getpid();
  pid_ = fork();
  if (pid_ == 0) run_helper(its_end.get(), recorder, program);
}

GroupHelper::~GroupHelper() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool GroupHelper::also_got(int signal) {
  bool got_it = false;
  // An answer that came too late must not be taken for this one.
  while (recv(socket_.get(), &got_it, sizeof got_it, MSG_DONTWAIT) > 0) continue;
  return send(socket_.get(), &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
         TEMP_FAILURE_RETRY(read(socket_.get(), &got_it, sizeof got_it)) == sizeof got_it && got_it;
}

void GroupHelper::watch_stopped_program() {
  send(socket_.get(), &watch_request, sizeof watch_request, MSG_NOSIGNAL);
}

}  // namespace evtool::record
