// Tells whether a regular file has been written or replaced.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <tuple>

#include "base/clock.hpp"

namespace evtool::target {

// Nothing if there is no regular file.
using FileStamp = std::optional<std::tuple<ino_t, off_t, std::uint64_t>>;

inline FileStamp stamp_of(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return std::tuple(status.st_ino, status.st_size, to_ns(status.st_mtim));
}

inline FileStamp stamp_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? stamp_of(status) : std::nullopt;
}

inline FileStamp stamp_of(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? stamp_of(status) : std::nullopt;
}

}  // namespace evtool::target
