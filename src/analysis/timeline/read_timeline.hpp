// Turns the events of every chosen process into a timeline.
#pragma once

#include "model/timeline.hpp"
#include "query/log.hpp"

namespace evtool {

// Only the first `thread_tracks` Haskell threads get a track of their own. Returns whether that
// was all of them.
bool read_timeline(Log& log, TimelineSink& sink, std::size_t thread_tracks);

}  // namespace evtool
