#include "eventlog/framer.hpp"

#include <fmt/format.h>

#include "eventlog/header_parser.hpp"
#include "evtool/error.hpp"
#include "evtool/events.hpp"

namespace evtool {
namespace {

constexpr std::size_t most_distinct_headers = 16;
constexpr u16 header_magic_id = 0x6864;

void check_format(const RawEvent& recording, const std::string& name) {
  const auto format = WireReader(recording.payload).get<u32>();
  if (format <= recording_format) return;
  throw Error(fmt::format(
      "{}: recorded in format {}, but this evtool reads up to format {}; use a newer evtool", name,
      format, recording_format));
}

}  // namespace

Framer::Framer(std::unique_ptr<ByteSource> source) : window_(std::move(source)) {
  layout_ = &layouts_.emplace_back(read_first_header(window_, diagnostics_));
  if (const EventType* flag = layout_->header().find(partial_source_id);
      flag != nullptr && *flag == partial_source_type())
    diagnostics_.add(0, std::string(partial_source_message));
  leave_block();
}

void Framer::resume_at(std::unique_ptr<ByteSource> source, u64 offset) {
  window_ = ByteWindow(std::move(source), offset);
  leave_block();
}

bool Framer::next(RawEvent& event) {
  while (!finished_) {
    const u64 offset = window_.offset();
    if (offset >= block_end_) leave_block();
    if (!window_.ensure(2)) return finish();
    const auto id = load_be<u16>(window_.bytes().data());
    if (id == data_end_id) {
      read_data_end();
      continue;
    }
    may_end_ = false;
    window_.source().allow_end(false);
    if (id == header_magic_id && window_.starts_with(header_magic)) {
      restart();
      continue;
    }
    if (!layout_->declares(id)) {
      recover(offset, fmt::format("event type {} is not declared in the header", id));
      continue;
    }
    const std::size_t size = frame_next(event);
    if (size == 0) continue;
    if (id == block_marker_id) {
      enter_block();
    } else if (const auto cause = implausible(event, size)) {
      recover(offset, *cause);
      continue;
    } else if (id == block_process_id) {
      process_ = WireReader(event.payload).get<u32>();
      framing_offset_ = offset;
    }
    window_.skip(size);
    if ((*layout_)[id].form == EventLayout::Form::framing) continue;
    if (event.kind == kind_of<Recording>) check_format(event, window_.source().name());
    event.offset = offset;
    event.cap = cap_;
    event.process = process_;
    return true;
  }
  return false;
}

// Asks for no more than the event needs, so that a live stream is never waited on in vain.
std::size_t Framer::frame_next(RawEvent& event) {
  for (;;) {
    if (const std::size_t size = layout_->frame(window_.bytes(), event)) return size;
    if (window_.bytes().size() >= block_end_ - window_.offset() &&
        load_be<u16>(window_.bytes().data()) != block_marker_id) {
      recover(window_.offset(), "an event runs past the end of its block");
      return 0;
    }
    if (!window_.ensure(window_.bytes().size() + 1)) {
      finish();
      return 0;
    }
  }
}

std::optional<std::string> Framer::implausible(const RawEvent& event, std::size_t size) const {
  if (size > block_end_ - window_.offset()) return "an event runs past the end of its block";
  if (event.time_ns > latest_ns_) return "an event's time is far past the end of its block";
  if (window_.bytes().substr(0, size).find_first_not_of('\0') == std::string_view::npos) {
    return "the bytes are all zero";
  }
  return std::nullopt;
}

void Framer::enter_block() {
  const BlockMarker marker(window_.bytes().data());
  if (block_end_ != unbounded) {
    diagnostics_.add(window_.offset(), fmt::format("a block ends {} bytes before its stated end",
                                                   block_end_ - window_.offset()));
  }
  leave_block();
  cap_ = marker.cap;

  if (marker.size >= event_prefix + (*layout_)[block_marker_id].size) {
    block_end_ = window_.offset() + marker.size;
  }
  latest_ns_ = marker.latest_plausible_ns();
}

void Framer::leave_block() {
  framing_offset_ = window_.offset() - 1;
  block_end_ = unbounded;
  latest_ns_ = latest_possible_ns;
  cap_ = no_cap;
  process_ = 0;
}

void Framer::read_data_end() {
  const u64 offset = window_.offset();
  const bool ends_block = block_end_ == unbounded || block_end_ - offset <= 2;
  window_.skip(2);
  if (!ends_block && !window_.starts_with(header_magic)) {
    recover(offset, "an end marker stands in the middle of a block");
    return;
  }
  leave_block();
  may_end_ = true;
  window_.source().allow_end(true);
  if (!window_.ensure(1) || window_.starts_with(header_magic) || at_sound_block()) return;
  recover(offset + 2, "other bytes follow the end marker");
}

void Framer::restart() {
  leave_block();
  const u64 start = window_.offset();
  try {
    EventLayout layout(parse_header(window_));
    for (const EventLayout& known : layouts_) {
      if (known.header() != layout.header()) continue;
      layout_ = &known;
      return;
    }
    if (layouts_.size() == most_distinct_headers) {
      throw Error(fmt::format("{}: at offset {}: more than the limit of {} different headers",
                              window_.source().name(), start, most_distinct_headers));
    }
    layout_ = &layouts_.emplace_back(std::move(layout));
  } catch (const BadHeader& bad) {
    recover(start, fmt::format("a later header is damaged ({})", bad.cause));
  }
}

void Framer::recover(u64 damage_offset, const std::string& cause) {
  leave_block();
  if (window_.offset() == damage_offset) window_.skip(1);
  bool found = false;
  while (!found && window_.ensure(2)) {
    const auto id = load_be<u16>(window_.bytes().data());
    window_.source().allow_end(id == data_end_id);
    if (id == data_end_id && !window_.ensure(3)) break;
    found = (id == block_marker_id && at_sound_block()) ||
            (id == header_magic_id && window_.starts_with(header_magic));
    if (!found) window_.skip(1);
  }
  if (!found) {
    if (!window_.starts_with("\xff\xff")) window_.skip(window_.bytes().size());
    may_end_ = true;  // One problem is enough for one loss.
  }
  const u64 lost = window_.offset() - damage_offset;
  diagnostics_.bytes_lost += lost;
  diagnostics_.add(
      damage_offset,
      fmt::format("{}; {} bytes lost, up to {}", cause, lost,
                  found ? fmt::format("the next sound block at offset {}", window_.offset())
                        : "the end of the log"));
}

// A plausible marker whose first events frame properly and lie within its time span.
bool Framer::at_sound_block() {
  if (!layout_->declares(block_marker_id) || !window_.ensure(block_marker_size) ||
      load_be<u16>(window_.bytes().data()) != block_marker_id) {
    return false;
  }
  const BlockMarker marker(window_.bytes().data());
  if (marker.size < block_marker_size || marker.size > (u32{1} << 28) ||
      marker.start_ns > marker.end_ns || marker.end_ns > latest_possible_ns) {
    return false;
  }
  constexpr std::size_t checked = 1024;
  window_.ensure(std::min<std::size_t>(marker.size, checked));
  const bool whole = window_.bytes().size() >= marker.size;
  std::string_view rest = window_.bytes().substr(0, marker.size);
  RawEvent event;
  for (std::size_t seen = 0; seen < checked && rest.size() >= 2;) {
    const auto id = load_be<u16>(rest.data());
    if (id == data_end_id) return rest.size() == 2;
    if (!layout_->declares(id) || (id == block_marker_id && seen > 0)) return false;
    const std::size_t size = layout_->frame(rest, event);
    if (size == 0) return !whole;
    if (event.time_ns > marker.end_ns + block_time_slack_ns) return false;
    rest.remove_prefix(size);
    seen += size;
  }
  return true;
}

bool Framer::finish() {
  finished_ = true;
  const std::size_t left = window_.bytes().size();
  diagnostics_.bytes_lost += left;
  if (left > 0) {
    diagnostics_.add(window_.offset(),
                     fmt::format("the log is cut short inside an event; {} bytes lost", left));
  } else if (!may_end_) {
    diagnostics_.add(window_.offset(),
                     "the log is cut short: it has no end marker, so the program was killed or is "
                     "still running, and events that it had not flushed are missing");
  }
  window_.skip(left);
  if (const auto fault = window_.source().fault()) diagnostics_.add(window_.offset(), *fault);
  return false;
}

Reader::Reader(std::unique_ptr<ByteSource> source)
    : framer_(std::make_unique<Framer>(std::move(source))) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

bool Reader::next(RawEvent& event) { return framer_->next(event); }
const Header& Reader::header() const { return framer_->layout().header(); }
const Diagnostics& Reader::diagnostics() const { return framer_->diagnostics(); }

}  // namespace evtool
