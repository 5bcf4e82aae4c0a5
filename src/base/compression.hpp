// gzip and zstd, recognised by content.
#pragma once

#include <memory>

#include "evtool/stream.hpp"

namespace evtool {

inline constexpr std::size_t compression_magic_size = 4;
bool is_compressed(std::string_view first_bytes);

// Passes plain data through. Damage ends the stream and shows in `fault()`.
std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source);

std::string gzip(std::string_view bytes);

}  // namespace evtool
