// Prints a log event by event. It streams, and makes no Report.
#pragma once

#include "decode/event_printer.hpp"
#include "evtool/reader.hpp"
#include "query/event_filter.hpp"
#include "query/log.hpp"

// The namespace is not called after its folder, as evtool::decode is a public function.
namespace evtool::decoding {

struct DecodeOptions {
  EventFormat format = EventFormat::text;
  query::EventCriteria criteria;
  bool file_order = false;
  bool follow = false;
  bool with_stacks = false;
  u64 limit = 0;  // Of events; 0 for none.
};

struct Decoded {
  Diagnostics diagnostics;
  u64 printed = 0;
  u64 late = 0;  // When following: events that came after later ones had been printed.
};

Decoded decode_log(query::Log& log, const DecodeOptions& options, ByteSink& sink);

}  // namespace evtool::decoding
