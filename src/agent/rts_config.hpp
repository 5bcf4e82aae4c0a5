// The RTS's private variables, found by their shape: they are hidden symbols, which stripping
// removes. Both searches must run inside the RTS's call to getenv("GHCRTS").
#pragma once

#include "agent/protocol.hpp"

namespace evtool::agent {

// `caller` is an address in the RTS's code. Null unless exactly one place fits.
rts::RtsConfig* find_rts_config(uint64_t caller);
// The variable that holds the log's time 0, which is later than `not_before_ns`.
const uint64_t* find_time_origin(uint64_t caller, uint64_t not_before_ns);

}  // namespace evtool::agent
