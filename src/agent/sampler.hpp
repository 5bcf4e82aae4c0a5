// Takes a sample on each signal. The recorder's perf events send the signals, or else CPU timers.
#pragma once

#include "agent/protocol.hpp"

namespace evtool::agent {

// Applies `plan` to the calling thread and all that start later. In a forked child, call
// `forget_sampling` first.
void start_sampling(const Reply& plan);
void forget_sampling();
// Call it when a runtime is about to start, or to restart after a fork.
void expect_ticker();

}  // namespace evtool::agent
