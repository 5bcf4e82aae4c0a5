// Says why a Haskell program has no agent, and so has instruction pointers only.
#pragma once

#include "record/context.hpp"
#include "record/process/identity.hpp"

namespace evtool::record {

// It says nothing of a process that has no GHC runtime.
void note_missing_agent(Context& context, const Identity& process,
                        const target::AddressSpace& space);

}  // namespace evtool::record
