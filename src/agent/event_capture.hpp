// Carries the RTS's events to the recorder: flushed ones through a ring, and unflushed ones by
// giving the RTS shared memory for its buffers.
#pragma once

#include "agent/rts_config.hpp"

namespace evtool::agent {

// `origin` is the RTS's own variable for the log's time 0, or null.
void capture_events(rts::RtsConfig& config, bool keep_own_log, const uint64_t* origin);
// In a forked child, whose RTS will make new buffers and start a new log.
void restart_capture();

}  // namespace evtool::agent
