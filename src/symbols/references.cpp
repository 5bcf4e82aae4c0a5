#include "symbols/references.hpp"

#include <algorithm>
#include <cstring>

#include "rts/info_table.hpp"

namespace evtool {

using std::uint64_t;

namespace {

// A return point's info table ends with its closure type and the offset of its SRT, which also
// names what its callees use. An instruction's operand follows an opcode, and not a zero byte.
bool is_srt_offset(std::string_view code, std::size_t at) {
  return at >= 4 && at % rts::word_size == 4 &&
         code.substr(at - 3, 3) == std::string_view("\0\0\0", 3);
}

}  // namespace

// Any four bytes are taken for an address or a displacement, which spares decoding instructions:
// by chance they almost never give the very start of a procedure.
References find_references(const ElfFile& file, std::span<const CodeRange> procedures) {
  constexpr char short_jump = '\xeb';
  References references;
  if (!file.is_x86_64()) return references;
  for (const CodeRange& from : procedures) {
    const std::string_view code = file.bytes_at(from.low).substr(0, from.high - from.low);
    const auto consider = [&](uint64_t target, std::size_t at) {
      if (!file.is_code(target))
        target = file.read<uint64_t>(target & ~(rts::word_size - 1)).value_or(0);
      if (target != from.low && std::ranges::binary_search(procedures, target, {}, &CodeRange::low))
        references[target].push_back(from.low + at);
    };
    for (std::size_t at = 0; at + 2 <= code.size(); ++at) {
      const auto relative = [&](std::size_t size, std::int64_t distance) {
        return from.low + at + size + static_cast<uint64_t>(distance);
      };
      if (code[at] == short_jump) consider(relative(2, static_cast<std::int8_t>(code[at + 1])), at);
      std::int32_t value = 0;
      if (at + sizeof value > code.size() || is_srt_offset(code, at)) continue;
      std::memcpy(&value, code.data() + at, sizeof value);
      consider(static_cast<std::uint32_t>(value), at);
      consider(relative(sizeof value, value), at);
    }
  }
  return references;
}

}  // namespace evtool
