// Finds the name that a mistyped one was meant to be.
#pragma once

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace evtool {

inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

// A name that adds a prefix or a suffix, such as a module or a unit, counts as close too.
inline std::optional<std::string> closest_spelling(std::string_view wrong,
                                                   const std::vector<std::string>& names) {
  constexpr std::size_t most_edits = 3;
  const std::string typed = lowercase(wrong);
  std::optional<std::string> best;
  std::size_t least = most_edits + 1;
  for (const std::string& name : names) {
    const std::string lower = lowercase(name);
    std::size_t edits = lower.starts_with(typed) || lower.ends_with(typed) ? most_edits : least;
    if (lower.size() <= typed.size() + most_edits && typed.size() <= lower.size() + most_edits)
      edits = std::min(edits, edit_distance(typed, lower));
    if (edits >= least) continue;
    least = edits;
    best = name;
  }
  return best;
}

}  // namespace evtool
