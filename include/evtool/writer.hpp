// Writes a log. Events keep the order in which they are given, and are grouped into blocks.
#pragma once

#include <string>
#include <vector>

#include "evtool/events.hpp"
#include "evtool/stream.hpp"

namespace evtool {

// Declares every event of GHC's runtime and of evtool.
Header standard_header();

// Where an event happened.
struct Place {
  u16 cap = no_cap;
  u32 process = 0;
  bool operator==(const Place&) const = default;
};

// Whole events as they lie in a block, at most 65,535 bytes of them.
struct EncodedEvents {
  std::string_view bytes = {};
  u64 first_ns = 0;  // The earliest time among them.
  u64 last_ns = 0;
};

class Writer {
 public:
  // Writes `header`, with a block marker added if it lacks one. `sink` must outlive the writer.
  Writer(ByteSink& sink, Header header);

  // Throws Error if the header does not declare the event or the payload does not fit it.
  void write(const RawEvent& event);

  template <class E>
  void write(u64 time_ns, Place place, const E& event) {
    scratch_.clear();
    encode(event, scratch_);
    write({.time_ns = time_ns,
           .payload = scratch_,
           .process = place.process,
           .cap = place.cap,
           .id = E::info.id});
  }

  // They are not checked: the header must declare each with the size that it has.
  void copy(const EncodedEvents& events, Place place);

  // Lets events of this type be written. The caller must put the new header() in the file.
  void declare(const EventType& type);
  [[nodiscard]] const Header& header() const { return header_; }
  // The declared payload size, or nothing.
  [[nodiscard]] std::optional<u16> size_of(u16 id) const {
    if (id >= sizes_.size()) return std::nullopt;
    // Copying the optional whole makes GCC stall on the stack, for every event.
    // NOLINTNEXTLINE(bugprone-optional-value-conversion)
    if (const std::optional<u16>& size = sizes_[id]) return *size;
    return std::nullopt;
  }

  // Ends the current block and hands it to the sink.
  void flush();
  // Ends the log. Without it, readers see a log that was cut short.
  void finish();

 private:
  void enter_block(Place place, u64 first_ns, u64 last_ns);
  void open_block(Place place, u64 time_ns);
  void append(u16 id, u64 time_ns, std::string_view payload);

  ByteSink& sink_;
  Header header_;
  std::vector<std::optional<u16>> sizes_;
  std::vector<char> block_;
  std::size_t used_ = 0;
  std::string scratch_;
  Place place_;
  u64 first_ns_ = 0;
  u64 last_ns_ = 0;
};

}  // namespace evtool
