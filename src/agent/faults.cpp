#include "agent/faults.hpp"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "agent/allocation.hpp"
#include "agent/link.hpp"
#include "agent/signals.hpp"

namespace evtool::agent {

namespace {

bool has_fault_handler = false;
struct sigaction programs_fault_action {};

void on_fault(int signal, siginfo_t* info, void* context) {
  auto& interrupted = *static_cast<ucontext_t*>(context);
  if (const SavedErrno saved;
      info->si_code == SEGV_ACCERR &&
      take_allocation_trap(reinterpret_cast<uint64_t>(info->si_addr), interrupted.uc_mcontext))
    return;
  const bool was_sent = info->si_code <= 0;
  if (is_handler(programs_fault_action))
    return run_handler(programs_fault_action, signal, info, interrupted);
  if (was_sent && programs_fault_action.sa_handler == SIG_IGN) return;
  // A true fault happens again as this returns, and then ends the program.
  libc().signal(signal, SIG_DFL);
  if (was_sent) syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), signal);
}

}  // namespace

bool install_fault_handler() {
  if (has_fault_handler) return true;
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  has_fault_handler = libc().sigaction(SIGSEGV, &action, &programs_fault_action) == 0;
  unblock_faults();
  return has_fault_handler;
}

bool handles_faults() { return has_fault_handler; }

int set_fault_action(const struct sigaction* action, struct sigaction* old) {
  const struct sigaction before = programs_fault_action;
  if (action != nullptr && is_installed_here()) programs_fault_action = *action;
  if (old != nullptr) *old = before;
  return 0;
}

const sigset_t* sparing_faults(int how, const sigset_t* set, sigset_t& copy) {
  if (!has_fault_handler || set == nullptr || how == SIG_UNBLOCK) return set;
  copy = *set;
  sigdelset(&copy, SIGSEGV);
  return &copy;
}

void unblock_faults() {
  const uint64_t only = uint64_t{1} << (SIGSEGV - 1);
  if (has_fault_handler) syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &only, nullptr, sizeof only);
}

}  // namespace evtool::agent
