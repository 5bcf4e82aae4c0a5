// Reads a header, and says what a file is when it is not an eventlog.
#pragma once

#include "eventlog/byte_window.hpp"
#include "evtool/header.hpp"
#include "evtool/reader.hpp"

namespace evtool {

inline constexpr std::size_t most_header_bytes = std::size_t{4} << 20;
inline constexpr std::size_t most_event_types = 4096;
inline constexpr std::size_t most_description_bytes = 0xffff;

// Thrown by `parse_header`.
struct BadHeader {
  u64 offset;
  std::string cause;
};

// The window must start with the header's magic.
Header parse_header(ByteWindow& window);

// Finds and parses the first header. Throws Error if there is no sound one.
Header read_first_header(ByteWindow& window, Diagnostics& diagnostics);

}  // namespace evtool
