// Limits on metrics, as people write them on a command line or in a budget file.
#pragma once

#include <array>
#include <vector>

#include "base/units.hpp"

namespace evtool::gate {

enum class Bound : std::uint8_t { max, min, max_increase, max_decrease };
// Also the flags, and the tables of a budget file.
inline constexpr std::array<std::string_view, 4> bound_names{"max", "min", "max-increase",
                                                             "max-decrease"};

struct Limit {
  [[nodiscard]] bool needs_baseline() const { return bound >= Bound::max_increase; }
  [[nodiscard]] std::string_view bound_name() const {
    return bound_names.at(static_cast<std::size_t>(bound));
  }
  // Throws a UsageError that says where the limit was written.
  [[noreturn]] void refuse(std::string_view why) const;

  Bound bound = Bound::max;
  std::string metric;  // `*` for a row's name stands for every row.
  std::string origin;  // The flag, or the file and line.
  Quantity quantity = {};
};

// These throw UsageError.
Limit make_limit(Bound bound, std::string_view metric, std::string_view value, std::string origin);
// METRIC=VALUE.
Limit parse_limit(Bound bound, std::string_view text);

inline constexpr std::size_t largest_budget = std::size_t{1} << 20;
std::vector<Limit> parse_budget(std::string_view text, const std::string& file_name);

}  // namespace evtool::gate
