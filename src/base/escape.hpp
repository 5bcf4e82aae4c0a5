// Text from a log is untrusted and need not be UTF-8. These keep it inert wherever it is shown.
#pragma once

#include <string>
#include <string_view>

#include "base/buffer.hpp"

namespace evtool {

// One line with no control codes: they and stray bytes become backslash escapes.
void put_printable(Buffer& out, std::string_view text);
// The same in double quotes, with quotes and backslashes escaped too.
void put_quoted(Buffer& out, std::string_view text);
// A JSON string, also safe inside an HTML script element. Stray bytes become U+FFFD.
void put_json_string(Buffer& out, std::string_view text);
// A CSV field that no spreadsheet takes for a formula.
void put_csv_text(Buffer& out, std::string_view text);

// Such text is printable as it is, and one column wide for each byte.
bool is_plain_ascii(std::string_view text);
std::string printable(std::string_view text);
std::string markdown_text(std::string_view text);
std::string xml_text(std::string_view text);
// One word of a POSIX shell command line.
std::string shell_word(std::string_view text);

// These two take printable text.
std::size_t display_width(std::string_view text);
// Replaces the middle by an ellipsis if the text is wider than `width`.
std::string shorten(std::string_view text, std::size_t width);

void append_utf8(std::string& out, char32_t code);

}  // namespace evtool
