// Finds figures in a line by the words around them, whatever else the line has.
#pragma once

#include <string>
#include <vector>

#include "evtool/error.hpp"
#include "evtool/fields.hpp"

namespace evtool::import {

// A long double holds every 64-bit count exactly.
using Figure = long double;

// `1,024`, `0.25s` or `93.15%`, without the unit.
std::optional<Figure> parse_figure(std::string_view word);
// Rounded, and capped so that sums do not overflow.
u64 whole(Figure figure);
inline u64 seconds_as_ns(Figure seconds) { return whole(seconds * 1e9L); }

std::vector<std::string_view> split_at_spaces(std::string_view line);

// Where in a file an importer is, for messages.
struct LinePlace {
  [[nodiscard]] std::string message(std::string_view what) const;
  [[nodiscard]] Error error(std::string_view what) const { return Error(message(what)); }

  std::string file;
  u64 line = 0;
};

class Words {
 public:
  // Brackets, quotes and the commas between words count as spaces.
  Words(std::string_view line, const LinePlace& place);

  // Whether the line has this sequence of words, in which `#` is a figure. Throws Error if it has
  // the words, but a figure is mistyped.
  bool has(std::string_view pattern);
  // The figures of the last match.
  Figure operator[](std::size_t index) const { return figures_.at(index); }
  [[nodiscard]] const std::vector<std::string_view>& all() const { return words_; }

 private:
  const LinePlace& place_;
  std::vector<std::string_view> words_;
  std::vector<Figure> figures_;
};

}  // namespace evtool::import
