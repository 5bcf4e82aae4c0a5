// One event as one line of text, JSON, CSV or Markdown.
#pragma once

#include <map>

#include "base/buffer.hpp"
#include "eventlog/frame_table.hpp"

namespace evtool::decoding {

enum class EventFormat : u8 { text, json, csv, markdown };

struct PrintContext {
  EventFormat format = EventFormat::text;
  bool with_stacks = false;
  FrameTable frames;
  std::map<u32, u32> pids;  // By process. Lines name their process only if there are several.
};

std::string_view event_table_head(EventFormat format);

// Returns false if the payload is malformed; the event is then printed as unknown.
bool print_event(Buffer& out, const RawEvent& event, const PrintContext& context);

}  // namespace evtool::decoding
