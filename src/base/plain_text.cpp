#include "base/plain_text.hpp"

#include <iconv.h>

#include <cerrno>

#include "base/fd.hpp"
#include "base/replay.hpp"
#include "base/text.hpp"
#include "evtool/error.hpp"

namespace evtool {
namespace {

// Converts a stream that begins with a byte-order mark, a chunk at a time.
class Utf16Converter {
 public:
  Utf16Converter() : handle_(iconv_open("UTF-8", "UTF-16")) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1)
      throw Error("this system's iconv cannot read UTF-16; save the file as UTF-8");
  }
  Utf16Converter(const Utf16Converter&) = delete;
  Utf16Converter& operator=(const Utf16Converter&) = delete;
  ~Utf16Converter() { iconv_close(handle_); }

  // A character that the chunk's end splits waits for the next chunk.
  std::string convert(std::string_view chunk) {
    pending_ += chunk;
    std::string text(2 * pending_.size(), '\0');
    char* in = pending_.data();
    char* out = text.data();
    std::size_t in_left = pending_.size();
    std::size_t out_left = text.size();
    // Half a surrogate pair is left out, so that the rest of the file is still read.
    while (iconv(handle_, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) &&
           errno == EILSEQ) {
      in += 2;
      in_left -= 2;
    }
    pending_.erase(0, pending_.size() - in_left);
    text.resize(text.size() - out_left);
    return text;
  }

 private:
  iconv_t handle_;
  std::string pending_;
};

std::string with_plain_endings(std::string_view bytes) {
  std::string text;
  for_each_line(
      *memory_source(bytes), [&](std::string_view line) { text.append(line) += '\n'; },
      2 * bytes.size());
  return text;
}

}  // namespace

bool is_utf16(std::string_view head) {
  return head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff");
}

void for_each_line(ByteSource& source, const std::function<void(std::string_view)>& visit,
                   std::size_t longest_line) {
  constexpr std::size_t chunk_size = std::size_t{64} << 10;
  std::string chunk = read_up_to(source, chunk_size);
  std::optional<Utf16Converter> converter;
  if (is_utf16(chunk)) converter.emplace();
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
    for (const char c : converter ? converter->convert(chunk) : chunk) {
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

std::string as_printed(std::string_view line) {
  if (line.find_first_of("\xc2\x1b^") == std::string_view::npos) return std::string(line);
  std::string plain;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line.substr(i).starts_with("\u00a0")) {
      plain += ' ';
      ++i;
      continue;
    }
    // `gh run view --log` spells the escape character out.
    const bool spelled = line.substr(i).starts_with("^[[");
    if (!spelled && !line.substr(i).starts_with("\x1b[")) {
      plain += line[i];
      continue;
    }
    for (i += spelled ? 3 : 2; i < line.size() && line[i] < '@';) ++i;
  }
  return plain;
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
