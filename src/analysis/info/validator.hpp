// Checks that a log's events make sense together: thread states, GC pairing and the lifetimes of
// capabilities.
#pragma once

#include "query/log.hpp"

namespace evtool {

// Adds what it finds to the log's problems.
void check_sense(Log& log);

}  // namespace evtool
