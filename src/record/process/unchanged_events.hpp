// A busy runtime posts millions of events a second, and those of a lone program need no change.
// Copying them in runs costs a fraction of writing each.
#pragma once

#include "eventlog/layout.hpp"
#include "eventlog/renumberer.hpp"

namespace evtool::record {

inline bool starts_compiler_pass(const RawEvent& event) {
  return event.kind == kind_of<UserMsg> && event.payload.starts_with("GHC:started");
}

struct UnchangedEvents {
  EncodedEvents events;
  u64 count = 0;
  u64 compiler_passes = 0;
};

// The leading events of `bytes` that keep their numbers, and that no later event depends on.
UnchangedEvents unchanged_events(const EventLayout& layout, std::string_view bytes, u32 process,
                                 Renumberer& numbers);

}  // namespace evtool::record
