// Samples allocation, which has no call to intercept. A block that lies a random way ahead in a
// nursery is made read-only, so the first write to it traps in the code that allocates.
//
// The first object of a block would be a biased sample: a loop whose allocation divides 4 KiB
// begins every block alike. So that trap only lowers the heap limit to a random word of the block
// and protects the next one. The allocation that reaches the word moves on to that block, and is
// the sample.
#pragma once

#include <ucontext.h>

#include "agent/protocol.hpp"

namespace evtool::agent {

// `runtime_address` is in the runtime's code, which has yet to make its nurseries.
void prepare_allocation_sampling(const Reply& plan, uint64_t runtime_address);
// Looks whether it has made them. Call it from malloc.
void look_for_nurseries();
extern std::atomic<bool> is_waiting_for_nurseries;

// Call it in the GC hook. It fills in how much went through the nurseries since the last one.
void restart_allocation_sampling(CollectionRecord& record);
// Removes every trap.
void stop_allocation_sampling();

// These run in signal handlers. The first returns whether the fault was one of our traps.
bool take_allocation_trap(uint64_t address, const mcontext_t& machine);
// For the signal of a watchpoint on the count of large objects' words.
void take_large_allocation(const mcontext_t& machine, bool is_last_of_burst);

}  // namespace evtool::agent
