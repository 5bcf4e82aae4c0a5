#include "base/escape.hpp"

#include <fmt/format.h>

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
  const auto lead = static_cast<unsigned char>(text[0]);
  const Character stray{lead, 1, false};
  if (lead < 0x80) return {lead, 1, true};
  const std::size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || size > text.size()) return stray;
  char32_t code = lead & (0xffU >> (size + 1));
  for (std::size_t i = 1; i < size; ++i) {
    if ((text[i] & 0xc0) != 0x80) return stray;
    code = code << 6 | static_cast<char32_t>(text[i] & 0x3f);
  }
  constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  if (code < least[size] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return stray;
  return {code, size, true};
}

// Includes what breaks a line or reverses its direction, and what XML forbids.
bool is_control(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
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
  if ((c >= 0x300 && c < 0x370) || (c >= 0x200b && c <= 0x200f) || c == 0xfe0f) return 0;
  const bool wide = (c >= 0x1100 && c < 0x1160) || (c >= 0x2e80 && c < 0xa4d0) ||
                    (c >= 0xac00 && c < 0xd7a4) || (c >= 0xf900 && c < 0xfb00) ||
                    (c >= 0xff00 && c < 0xff61) || (c >= 0x1f300 && c < 0x40000);
  return wide ? 2 : 1;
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
  const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> leads{0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(leads[static_cast<std::size_t>(following)] | code >> 6 * following);
  for (int i = following - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

}  // namespace evtool
