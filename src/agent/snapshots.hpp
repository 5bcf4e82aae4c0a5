// Freezes the heap at the end of a collection, as a clone of the process that only waits while the
// recorder reads it. The clone holds no descriptors, raises no SIGCHLD, and is invisible to `wait`.
#pragma once

#include "agent/protocol.hpp"

namespace evtool::agent {

// Call it in the GC hook.
void consider_snapshot(uint64_t live_bytes, uint64_t heap_bytes, bool is_major);
// In a forked child.
void forget_snapshots();

// Call it at every collection, also after the recorder has gone.
void reap_clones();

}  // namespace evtool::agent
