#include "import/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/escape.hpp"
#include "base/text.hpp"

namespace evtool::import {
namespace {

std::vector<std::string_view> split_at(std::string_view line, std::string_view separators) {
  std::vector<std::string_view> words;
  while (!line.empty()) {
    // The member of this name calls memchr for every byte.
    const std::string_view word(line.begin(), std::ranges::find_first_of(line, separators));
    if (!word.empty()) words.push_back(word);
    line.remove_prefix(std::min(word.size() + 1, line.size()));
  }
  return words;
}

}  // namespace

std::optional<Figure> parse_figure(std::string_view word) {
  const bool has_unit = strip_suffix(word, "s") || strip_suffix(word, "%");
  const std::size_t point = std::min(word.find('.'), word.size());
  if (point == 0 || word.size() > 40 || !is_digit(word[0])) return std::nullopt;
  Figure digits = 0;
  Figure scale = 1;
  for (std::size_t i = 0; i < word.size(); ++i) {
    // Only counts have separators, so `0,123s` is not taken for 123 seconds.
    const bool separates = word[i] == ',' && !has_unit && i < point && (point - i) % 4 == 0;
    if (separates || i == point) continue;
    if (!is_digit(word[i])) return std::nullopt;
    digits = 10 * digits + (word[i] - '0');
    if (i > point) scale *= 10;
  }
  return digits / scale;
}

u64 whole(Figure figure) { return static_cast<u64>(std::round(std::clamp(figure, 0.L, 0x1p62L))); }

std::vector<std::string_view> split_at_spaces(std::string_view line) {
  return split_at(line, " \t");
}

std::string LinePlace::message(std::string_view what) const {
  return fmt::format("{}: line {}: {}", file, line, what);
}

Words::Words(std::string_view line, const LinePlace& place)
    : place_(place), words_(split_at(line, " \t()[]\"`/")) {
  for (std::string_view& word : words_) strip_suffix(word, ",");
  std::erase(words_, "");
}

bool Words::has(std::string_view pattern) {
  const auto wanted = split(pattern, ' ');
  const auto found = std::ranges::search(words_, wanted, [](auto word, auto part) {
    return part == "#" ? is_digit(word[0]) : word == part;
  });
  figures_.clear();
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (wanted[i] != "#") continue;
    const std::string_view word = found[static_cast<std::ptrdiff_t>(i)];
    const auto figure = parse_figure(word);
    if (!figure)
      throw place_.error(fmt::format("\"{}\" is not a number", shorten(printable(word), 40)));
    figures_.push_back(*figure);
  }
  return !found.empty();
}

}  // namespace evtool::import
