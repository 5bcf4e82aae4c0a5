// A run's metrics as a JSON file that is small enough to commit.
#pragma once

#include "gate/metrics.hpp"

namespace evtool::gate {

inline constexpr std::size_t baseline_rows = 200;  // Of each table.
inline constexpr std::size_t largest_baseline = std::size_t{16} << 20;

std::string baseline_text(const Metrics& metrics);
// Throws an Error that names the line of a mistake.
Metrics parse_baseline(std::string_view text, const std::string& file_name);

}  // namespace evtool::gate
