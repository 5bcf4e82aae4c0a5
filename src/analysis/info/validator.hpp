// Checks that a log's events make sense together: thread states, GC pairing and the lifetimes of
// capabilities.
#pragma once

#include "evtool/reader.hpp"
#include "query/log_view.hpp"

namespace evtool {

Diagnostics validate(const LogView& view);

}  // namespace evtool
