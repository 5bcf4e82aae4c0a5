// The values of a runtime's flags, for advice that has to respect them.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "rts/options.hpp"
#include "rts/version.hpp"

namespace evtool::rts {

// What follows `name` in the last of `flags` that gives it a number: `64m` for -M in `-M64m`.
inline std::optional<std::string> flag_value(std::string_view flags, std::string_view name) {
  std::optional<std::string> value;
  for_each_word(flags, [&](std::string_view flag) {
    if (flag.starts_with(name) && flag.find_first_of("0123456789.", name.size()) == name.size())
      value = flag.substr(name.size());
  });
  return value;
}

inline std::optional<double> flag_number(std::string_view flags, std::string_view name) {
  const auto value = flag_value(flags, name);
  return value ? std::optional(std::strtod(value->c_str(), nullptr)) : std::nullopt;
}

inline std::optional<std::uint64_t> flag_bytes(std::string_view flags, std::string_view name) {
  const auto value = flag_value(flags, name);
  if (!value) return std::nullopt;
  char* suffix = nullptr;
  const double number = std::strtod(value->c_str(), &suffix);
  const char unit = static_cast<char>(*suffix | ' ');
  const double bytes = number * (unit == 'g'   ? 0x1p30
                                 : unit == 'm' ? 0x1p20
                                 : unit == 'k' ? 0x1p10
                                 : unit == 'w' ? 8
                                               : 1);
  return bytes < 0x1p62 ? std::optional(static_cast<std::uint64_t>(bytes)) : std::nullopt;
}

// The smallest allocation area that any GHC has by default.
inline constexpr std::uint64_t least_default_area_bytes = 512 << 10;
inline constexpr double default_idle_seconds = 0.3;

// Above this share of -M, the oldest generation is compacted in place, which is much slower.
inline constexpr double compacting_share = 0.3;
inline constexpr int heap_exhausted_status = 251;

// Whether -Iw can set the least time between two idle collections.
constexpr bool has_idle_wait_flag(Version version) { return version >= Version{9, 0}; }

}  // namespace evtool::rts
