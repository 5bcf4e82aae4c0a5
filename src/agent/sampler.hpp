// Takes a sample of the calling thread, in the handler of a signal from a perf event or a timer.
#pragma once

#include <ucontext.h>

#include <csignal>

namespace evtool::agent {

void on_sample_signal(const siginfo_t& info, const mcontext_t& machine);

}  // namespace evtool::agent
