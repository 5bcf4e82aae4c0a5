// Haskell programs that have no agent.
#pragma once

#include "record/context.hpp"
#include "record/process/identity.hpp"

namespace evtool::record {

// Its runtime, if it is a Haskell program that cannot have an agent: it is static, or `is_attached`
// and so was not started by us.
std::optional<symbols::RuntimeInfo> runtime_without_agent(const Identity& process,
                                                          const target::AddressSpace& space,
                                                          bool is_attached);

// Says why it has instruction pointers only. It says nothing of a process that has no GHC runtime.
void note_missing_agent(Context& context, const Identity& process,
                        const target::AddressSpace& space);

}  // namespace evtool::record
