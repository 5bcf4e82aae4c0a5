// One framed event, not yet decoded.
#pragma once

#include "evtool/fields.hpp"

namespace evtool {

// Which struct of events.hpp decodes an event.
using Kind = u16;
inline constexpr Kind unknown_kind = 0;

struct RawEvent {
  u64 time_ns = 0;
  std::string_view payload;  // Owned by the reader, and valid until it moves on.
  u64 offset = 0;            // In the uncompressed log.
  u32 process = 0;           // From 1 in a recording or a merged log, and 0 in a plain one.
  u16 cap = no_cap;
  u16 id = 0;
  Kind kind = unknown_kind;
};

}  // namespace evtool
