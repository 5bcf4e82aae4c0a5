// Small helpers for taking text apart. Views point into the argument.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evtool {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool strip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool strip_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

inline std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) + 1 - first);
}

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t at = text.find(separator);
    parts.push_back(text.substr(0, at));
    if (at == std::string_view::npos) return parts;
    text.remove_prefix(at + 1);
  }
}

inline std::string join(const auto& parts, std::string_view separator) {
  std::string joined;
  std::string_view between;
  for (const auto& part : parts) {
    joined.append(between).append(part);
    between = separator;
  }
  return joined;
}

inline std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

inline std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Such as `Main.hs:12`. Empty if the line is not known.
inline std::string short_place(std::string_view path, unsigned line) {
  return line != 0 ? std::string(base_name(path)) + ':' + std::to_string(line) : "";
}

// Whether a user who types `wanted` means the program `name`. A compiler runs as ghc-9.6.6.
inline bool names_program(std::string_view wanted, std::string_view name) {
  return strip_prefix(name, wanted) &&
         (name.empty() || (name.size() > 1 && name[0] == '-' && is_digit(name[1])));
}

// The whole text must be the number.
template <class Int>
std::optional<Int> parse_integer(std::string_view text, int base = 10) {
  Int value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace evtool
