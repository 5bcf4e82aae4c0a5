#include "base/escape.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

namespace evtool {
namespace {

struct Character {
  char32_t code;
  std::size_t size;
  bool valid;
};

Character first_character(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  utf8proc_int32_t code = 0;
  const auto size = utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (size <= 0) return {bytes[0], 1, false};
  return {static_cast<char32_t>(code), static_cast<std::size_t>(size), true};
}

// Includes what breaks a line or changes its direction, and the two characters that XML forbids.
bool is_control(char32_t c) {
  const utf8proc_property_t& property = *utf8proc_get_property(static_cast<utf8proc_int32_t>(c));
  constexpr std::array categories{UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_ZL, UTF8PROC_CATEGORY_ZP};
  constexpr std::array directions{
      UTF8PROC_BIDI_CLASS_LRE, UTF8PROC_BIDI_CLASS_LRO, UTF8PROC_BIDI_CLASS_RLE,
      UTF8PROC_BIDI_CLASS_RLO, UTF8PROC_BIDI_CLASS_PDF, UTF8PROC_BIDI_CLASS_LRI,
      UTF8PROC_BIDI_CLASS_RLI, UTF8PROC_BIDI_CLASS_FSI, UTF8PROC_BIDI_CLASS_PDI};
  return std::ranges::count(categories, property.category) != 0 ||
         std::ranges::count(directions, property.bidi_class) != 0 || c == 0xfffe || c == 0xffff;
}

using ByteSet = std::array<bool, 256>;

constexpr ByteSet plain_ascii_except(std::string_view special) {
  ByteSet plain{};
  for (std::size_t c = 0x20; c < 0x7f; ++c) plain[c] = true;
  for (const char c : special) plain[static_cast<unsigned char>(c)] = false;
  return plain;
}

// Copies ordinary characters, and hands the others to `escape`.
template <class Escape>
void put_escaped(Buffer& out, std::string_view text, const ByteSet& plain, Escape escape) {
  for (;;) {
    std::size_t run = 0;
    while (run < text.size() && plain[static_cast<unsigned char>(text[run])]) ++run;
    out.put(text.substr(0, run));
    if (run == text.size()) return;
    text.remove_prefix(run);
    const Character c = first_character(text);
    if (c.size > 1 && !is_control(c.code)) {
      out.put(text.substr(0, c.size));
    } else {
      escape(c);
    }
    text.remove_prefix(c.size);
  }
}

bool put_short_escape(Buffer& out, Character c) {
  const std::size_t at =
      c.code < 0x80 ? std::string_view("\n\r\t\"\\").find(static_cast<char>(c.code)) : 5;
  if (at >= 5) return false;
  out.put('\\');
  out.put("nrt\"\\"[at]);
  return true;
}

void put_backslashed(Buffer& out, Character c) {
  if (put_short_escape(out, c)) return;
  const auto code = static_cast<unsigned>(c.code);
  out.put(c.size == 1 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code));
}

std::size_t width_of(char32_t c) {
  return static_cast<std::size_t>(utf8proc_charwidth(static_cast<utf8proc_int32_t>(c)));
}

}  // namespace

// Eight bytes at a time, as nearly every cell of a table passes through here.
bool is_plain_ascii(std::string_view text) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t high_bits = 0;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    high_bits |= word | (word - ' ' * each_byte) | (word + each_byte);
  }
  return (high_bits & 0x80 * each_byte) == 0 &&
         std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

void put_printable(Buffer& out, std::string_view text) {
  static constexpr ByteSet plain = plain_ascii_except("");
  put_escaped(out, text, plain, [&](Character c) { put_backslashed(out, c); });
}

void put_quoted(Buffer& out, std::string_view text) {
  static constexpr ByteSet plain = plain_ascii_except("\"\\");
  out.put('"');
  put_escaped(out, text, plain, [&](Character c) { put_backslashed(out, c); });
  out.put('"');
}

void put_json_string(Buffer& out, std::string_view text) {
  static constexpr ByteSet plain = plain_ascii_except("\"\\<");
  out.put('"');
  put_escaped(out, text, plain, [&](Character c) {
    if (put_short_escape(out, c)) return;
    out.put(fmt::format("\\u{:04x}", c.valid ? static_cast<unsigned>(c.code) : 0xfffdU));
  });
  out.put('"');
}

void put_csv_text(Buffer& out, std::string_view text) {
  static constexpr ByteSet plain = plain_ascii_except("\"");
  const std::size_t first = text.find_first_not_of(" \n");
  const bool formula = first != std::string_view::npos &&
                       std::string_view("=+-@").find(text[first]) != std::string_view::npos;
  const bool quoted = formula || text.find_first_of(",;\"\n") != std::string_view::npos;
  if (quoted) out.put('"');
  if (formula) out.put('\'');
  put_escaped(out, text, plain, [&](Character c) {
    if (c.code == '"' || c.code == '\n') {
      out.put(c.code == '"' ? "\"\"" : "\n");
    } else {
      put_backslashed(out, c);
    }
  });
  if (quoted) out.put('"');
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  Buffer out;
  put_printable(out, text);
  return out.str();
}

std::string markdown_text(std::string_view text) {
  const std::string plain = printable(text);
  std::string out;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const char c = plain[i];
    const std::string_view before(plain.data(), i);
    const bool starts_link =
        (c == ':' && plain.compare(i + 1, 2, "//") == 0) || (c == '.' && before.ends_with("www"));
    if (c == '<' || c == '>' || c == '&') {
      out += xml_text({&c, 1});
      continue;
    }
    if (starts_link || std::string_view("\\`*_[]|~#$@!").find(c) != std::string_view::npos) {
      out += '\\';
    }
    out += c;
  }
  return out;
}

std::string xml_text(std::string_view text) {
  constexpr std::array entities{"&lt;", "&gt;", "&amp;", "&quot;", "&#39;"};
  std::string out;
  for (const char c : printable(text)) {
    const std::size_t at = std::string_view("<>&\"'").find(c);
    out += at < entities.size() ? entities[at] : std::string_view(&c, 1);
  }
  return out;
}

std::string shell_word(std::string_view text) {
  const auto is_safe = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-+=.,/:@%").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string(text);
  std::string out = "'";
  for (const char c : printable(text)) out += c == '\'' ? "'\\''" : std::string_view(&c, 1);
  return out + "'";
}

std::size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  std::size_t width = 0;
  while (!text.empty()) {
    const Character c = first_character(text);
    width += width_of(c.code);
    text.remove_prefix(c.size);
  }
  return width;
}

std::string shorten(std::string_view text, std::size_t width) {
  const std::size_t full = display_width(text);
  if (full <= width || width == 0) return std::string(text);
  const std::size_t head = (width - 1) / 3;
  const std::size_t tail_from = full - (width - 1 - head);
  std::string start;
  std::string end;
  for (std::size_t column = 0; !text.empty();) {
    const Character c = first_character(text);
    if (column >= tail_from) end += text.substr(0, c.size);
    column += width_of(c.code);
    if (column <= head) start += text.substr(0, c.size);
    text.remove_prefix(c.size);
  }
  return start + "…" + end;
}

void append_utf8(std::string& out, char32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  out.append(bytes.begin(), bytes.begin() + size);
}

}  // namespace evtool
