// The RTS's private variables, found by their shape: they are hidden symbols, which stripping
// removes. Both searches must run inside the RTS's call to getenv("GHCRTS").
#pragma once

#include "agent/protocol.hpp"

namespace evtool::agent {

struct EventLogWriter {
  void (*init)();
  bool (*write)(void*, std::size_t);
  void (*flush)();
  void (*stop)();
};

// The same from GHC 8.10 on.
struct RtsConfig {
  OptionsLevel level;
  uint64_t suggestions;
  const char* linked_flags;
  uint64_t hs_main;
  uint64_t keep_cafs;
  const EventLogWriter* eventlog_writer;
  std::array<uint64_t, 5> required_hooks;
  void (*gc_done_hook)(const void*);
  std::array<uint64_t, 2> sync_hooks;
};

// `caller` is an address in the RTS's code. Null unless exactly one place fits.
RtsConfig* find_rts_config(uint64_t caller);
// The variable that holds the log's time 0, which is later than `not_before_ns`.
const uint64_t* find_time_origin(uint64_t caller, uint64_t not_before_ns);

}  // namespace evtool::agent
