// Takes a sample of the calling thread, in the handler of a signal from a perf event or a timer.
#pragma once

#include <ucontext.h>

#include <csignal>
#include "agent/protocol.hpp"

namespace evtool::agent {

void on_sample_signal(const siginfo_t& info, const mcontext_t& machine);

// Returns the address of the thread's capability, or 0.
uint64_t take_allocation_sample(RecordKind kind, const mcontext_t& machine, uint64_t bytes);

// The addresses of those on which a sample has fallen, and then zeros.
extern std::array<std::atomic<uint64_t>, 256> seen_capabilities;

}  // namespace evtool::agent
