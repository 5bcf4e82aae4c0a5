#include "eventlog/header_parser.hpp"

#include <fmt/format.h>

#include <array>
#include <bitset>

#include "base/text.hpp"
#include "eventlog/layout.hpp"
#include "evtool/error.hpp"

namespace evtool {
namespace {

using namespace std::string_view_literals;

// A client that joins a stream late can get the rest of one 2 MiB block before the header.
constexpr std::size_t most_leading_bytes = (std::size_t{2} << 20) + 4096;

class Parser {
 public:
  explicit Parser(ByteWindow& window) : window_(window), start_(window.offset()) {}

  Header parse() {
    expect(header_magic);
    Header header;
    std::bitset<0x10000> seen;
    while (!window_.starts_with("hete")) {
      check_limit(header.types.size() + 1, most_event_types, "event types");
      check_limit(window_.offset() - start_, most_header_bytes, "bytes of header");
      EventType type = parse_type();
      if (type.id == data_end_id) fail("an event type has the reserved id 65535");
      if (type.id == block_marker_id &&
          (type.size < block_marker_payload || type.size == variable_size)) {
        fail("the block marker has an impossible size");
      }
      if (!seen[type.id]) {
        seen[type.id] = true;
        header.types.push_back(std::move(type));
      } else if (header.find(type.id)->size != type.size) {
        fail(fmt::format("event type {} is declared with two sizes", type.id));
      }
    }
    expect("hetehdredatb");
    return header;
  }

 private:
  EventType parse_type() {
    expect("etb\0"sv);
    EventType type;
    type.id = load_be<u16>(take(2).data());
    type.size = load_be<u16>(take(2).data());
    for (std::string* text : {&type.description, &type.extension}) {
      const u32 size = load_be<u32>(take(4).data());
      check_limit(size, most_description_bytes, "bytes in a type's description");
      *text = take(size);
    }
    expect("ete\0"sv);
    return type;
  }

  std::string_view take(std::size_t count) {
    if (!window_.ensure(count)) fail("it ends before the header does");
    const std::string_view bytes = window_.bytes().substr(0, count);
    window_.skip(count);
    return bytes;
  }

  void expect(std::string_view tag) {
    const u64 offset = window_.offset();
    if (take(tag.size()) != tag) {
      throw BadHeader{offset, fmt::format("expected \"{}\"", tag.substr(0, tag.find('\0')))};
    }
  }

  void check_limit(u64 value, u64 limit, std::string_view what) const {
    if (value > limit) fail(fmt::format("more than the limit of {} {}", limit, what));
  }

  [[noreturn]] void fail(std::string cause) const {
    throw BadHeader{window_.offset(), std::move(cause)};
  }

  ByteWindow& window_;
  u64 start_;
};

struct Lookalike {
  std::string_view magic;
  std::string_view advice;
};
constexpr std::array<Lookalike, 8> lookalikes{{
    {"version https://git-lfs", "this is a Git LFS pointer, not the log; run `git lfs pull`"},
    {"\177ELF", "this is a program, not a log; run `evtool record` on it to get one"},
    {"\xfd\x37zXZ", "this is xz data; use `xz -dc FILE | evtool COMMAND -`"},
    {"BZh", "this is bzip2 data; use `bzip2 -dc FILE | evtool COMMAND -`"},
    {"PK\3\4", "this is a zip archive; unpack the log first"},
    {"PERFILE2", "this is a perf.data file, not an eventlog; use `evtool record`"},
    {"JOB \"", "this is a .hp file, not an eventlog; `evtool heap` reads it"},
    {"\xff\xfeh\0d\0"sv, "the log was converted to UTF-16 text; copy it again as binary data"},
}};

// What a failed header's first bytes suggest.
std::string likely_cause(std::string_view head) {
  if (head.substr(header_magic.size()).starts_with("etb\0\0\0\0\0\0\0\0\x0d"sv)) {
    return "it is in a pre-release format from 2009 that no GHC shipped";
  }
  // Id 10 and size 10 occur in every header, so a text-mode copy always changes one.
  if (contains(head, "\0\r\n"sv)) {
    return "line-end translation is the likely cause; copy the file again in binary mode (with "
           "Git, mark *.eventlog as binary in .gitattributes)";
  }
  return "record or copy the log again";
}

// Skips to the magic. Returns how many of the skipped bytes were not empty blocks.
std::optional<u64> skip_to_header(ByteWindow& window) {
  while (window.ensure(block_marker_size) &&
         load_be<u16>(window.bytes().data()) == block_marker_id &&
         BlockMarker(window.bytes().data()).size <= block_marker_size &&
         window.offset() < most_leading_bytes) {
    window.skip(block_marker_size);
  }
  const u64 start = window.offset();
  while (window.offset() < most_leading_bytes && window.ensure(header_magic.size())) {
    const std::size_t at = window.bytes().find(header_magic);
    if (at != std::string_view::npos) {
      window.skip(at);
      return window.offset() - start;
    }
    window.skip(window.bytes().size() - header_magic.size() + 1);
  }
  return std::nullopt;
}

}  // namespace

Header parse_header(ByteWindow& window) { return Parser(window).parse(); }

Header read_first_header(ByteWindow& window, Diagnostics& diagnostics) {
  const auto refuse = [&](std::string_view why) {
    const auto fault = window.source().fault();
    return Error(fmt::format("{}: {}{}", window.source().name(), why, fault ? "; " + *fault : ""));
  };
  if (!window.ensure(1)) {
    throw refuse("it is empty; the program may have died before it wrote its log");
  }
  window.ensure(block_marker_size);
  for (const Lookalike& other : lookalikes) {
    if (window.bytes().starts_with(other.magic)) throw refuse(other.advice);
  }
  const auto skipped = skip_to_header(window);
  if (!skipped) {
    throw refuse("not a GHC eventlog: no header at offset 0. Make a log with `evtool record PROG`");
  }
  if (*skipped > 0) {
    diagnostics.add(0, fmt::format("{} bytes before the header cannot be read", *skipped));
    diagnostics.bytes_lost += *skipped;
  }
  const std::string head(window.bytes().substr(0, 4096));
  try {
    return parse_header(window);
  } catch (const BadHeader& bad) {
    throw refuse(fmt::format("the header is damaged at offset {}: {}; {}", bad.offset, bad.cause,
                             likely_cause(head)));
  }
}

}  // namespace evtool
