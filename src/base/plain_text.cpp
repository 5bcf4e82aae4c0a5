#include "base/plain_text.hpp"

#include <vector>

#include "base/escape.hpp"
#include "base/fd.hpp"
#include "base/replay.hpp"
#include "base/text.hpp"

namespace evtool {
namespace {

class Utf16Decoder {
 public:
  explicit Utf16Decoder(bool big_endian) : big_endian_(big_endian) {}

  std::string decode(std::string_view bytes) {
    std::string text;
    for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
      const auto high = static_cast<unsigned char>(bytes[big_endian_ ? i : i + 1]);
      const auto low = static_cast<unsigned char>(bytes[big_endian_ ? i + 1 : i]);
      const auto unit = static_cast<char32_t>(high << 8 | low);
      if (unit >= 0xd800 && unit < 0xdc00) {
        lead_ = unit - 0xd800;
      } else {
        const bool trail = unit >= 0xdc00 && unit < 0xe000;
        append_utf8(text, trail ? 0x10000 + (lead_ << 10) + (unit - 0xdc00) : unit);
      }
    }
    return text;
  }

 private:
  bool big_endian_;
  char32_t lead_ = 0;
};

std::string with_plain_endings(std::string_view bytes) {
  std::string text;
  for_each_line(
      *memory_source(bytes), [&](std::string_view line) { text.append(line) += '\n'; },
      2 * bytes.size());
  return text;
}

}  // namespace

void for_each_line(ByteSource& source, const std::function<void(std::string_view)>& visit,
                   std::size_t longest_line) {
  constexpr std::size_t chunk_size = std::size_t{64} << 10;
  std::string chunk = read_up_to(source, chunk_size);
  const bool big_endian = chunk.starts_with("\xfe\xff");
  const bool utf16 = big_endian || chunk.starts_with("\xff\xfe");
  Utf16Decoder decoder(big_endian);
  std::string line;
  const auto deliver = [&] {
    // Joined files have a mark at the start of each part.
    std::string_view text = line;
    strip_prefix(text, "\xef\xbb\xbf");
    visit(text);
    line.clear();
  };
  char previous = 0;
  for (; !chunk.empty(); chunk = read_up_to(source, chunk_size)) {
    for (const char c : utf16 ? decoder.decode(chunk) : chunk) {
      if (c == '\r' || (c == '\n' && previous != '\r')) {
        deliver();
      } else if (c != '\n' && line.size() < longest_line) {
        line += c;
      }
      previous = c;
    }
  }
  if (!line.empty()) deliver();
}

std::string read_text_file(const std::string& path, std::size_t limit) {
  return with_plain_endings(read_file(path, limit));
}

std::string read_text(ByteSource& source, const std::string& name, std::size_t limit) {
  const std::string bytes = read_up_to(source, limit + 1);
  if (bytes.size() > limit) throw_too_large(name, limit);
  return with_plain_endings(bytes);
}

}  // namespace evtool
