// The allocation sampler's traps arrive as SIGSEGV. The program's own faults reach its handler, or
// end it, as they would alone. The signal is never blocked, as a trap would then be fatal.
#pragma once

#include <csignal>

namespace evtool::agent {

// Returns whether the handler is in place.
bool install_fault_handler();
bool handles_faults();
// For sigaction on SIGSEGV, once `handles_faults`.
int set_fault_action(const struct sigaction* action, struct sigaction* old);
// Returns `set`, or `copy` if the signal had to be taken out.
const sigset_t* sparing_faults(int how, const sigset_t* set, sigset_t& copy);
// In the calling thread.
void unblock_faults();

}  // namespace evtool::agent
