#include "symbols/procedures.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "rts/info_table.hpp"

namespace evtool {

using std::uint64_t;

ProcedureFinder::ProcedureFinder(const ElfFile& file)
    : file_(file), unwind_index_(file.section(".eh_frame_hdr")) {}

// The index is a sorted table of 32-bit pairs (function, entry), relative to its own start.
std::optional<uint64_t> ProcedureFinder::c_function(uint64_t address) const {
  constexpr std::string_view usual_encodings = "\x01\x1b\x03\x3b";
  constexpr std::size_t table_at = 12;
  constexpr uint64_t size_in_entry = 12;
  if (!unwind_index_.bytes.starts_with(usual_encodings) || unwind_index_.bytes.size() < table_at)
    return std::nullopt;
  const auto field = [&](std::size_t row, std::size_t column) {
    const auto offset =
        file_.read<std::int32_t>(unwind_index_.address + table_at + 8 * row + 4 * column);
    return unwind_index_.address + static_cast<uint64_t>(offset.value_or(0));
  };
  std::size_t low = 0;
  for (std::size_t high = (unwind_index_.bytes.size() - table_at) / 8; low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (field(middle, 0) <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == 0) return std::nullopt;
  const uint64_t start = field(low - 1, 0);
  if (address - start >= file_.read<std::uint32_t>(field(low - 1, 1) + size_in_entry).value_or(0))
    return std::nullopt;
  return start;
}

std::optional<uint64_t> ProcedureFinder::haskell_procedure(uint64_t address, uint64_t floor) const {
  constexpr uint64_t longest_procedure = 256 << 10;
  floor = std::max(floor, address - std::min(address, longest_procedure));
  uint64_t code = address & ~(rts::word_size - 1);
  const auto mapped = file_.bytes_before(code);
  std::array<rts::Word, 2> table{};
  for (std::size_t end = mapped.size(); code > floor && end >= sizeof table;
       code -= rts::word_size, end -= rts::word_size) {
    std::memcpy(table.data(), mapped.data() + end - sizeof table, sizeof table);
    if (rts::starts_procedure(table[0], table[1])) return code;
  }
  return std::nullopt;
}

const char* ProcedureFinder::special_frame(uint64_t address) const {
  constexpr rts::Word widest_layout = 0xfff;
  if (address % rts::word_size != 0) return nullptr;
  const auto table = file_.read<std::array<rts::Word, 2>>(address - rts::layout_offset);
  if (!table || (*table)[0] > widest_layout) return nullptr;
  switch ((*table)[1]) {
    case rts::update_frame:
      return "stg_upd_frame";
    case rts::catch_frame:
      return "stg_catch_frame";
    case rts::underflow_frame:
      return "stg_stack_underflow_frame";
    case rts::stop_frame:
      return "stg_stop_thread";
    case rts::atomically_frame:
      return "stg_atomically_frame";
    case rts::catch_retry_frame:
      return "stg_catch_retry_frame";
    case rts::catch_stm_frame:
      return "stg_catch_stm_frame";
    default:
      return nullptr;
  }
}

bool ProcedureFinder::jumps_to(uint64_t address, uint64_t target) const {
  constexpr uint64_t jump_size = 5;
  return file_.is_x86_64() && file_.bytes_at(address).starts_with('\xe9') &&
         address + jump_size +
                 static_cast<uint64_t>(file_.read<std::int32_t>(address + 1).value_or(0)) ==
             target;
}

}  // namespace evtool
