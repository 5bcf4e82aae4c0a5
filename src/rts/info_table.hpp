// GHC's info tables, which lie just before the code that they describe (64-bit, tables next to
// code). The numbers hold from GHC 8.10 on: new closure types are only ever appended.
#pragma once

#include <cstdint>

namespace evtool::rts {

using Word = std::uint64_t;
inline constexpr Word word_size = 8;

// Distances back from the code's address.
inline constexpr Word type_offset = 8;
inline constexpr Word layout_offset = 16;

enum ClosureType : std::uint8_t {
  first_constructor = 1,
  first_function = 8,
  last_thunk = 22,
  ret_bco = 29,
  ret_small = 30,
  ret_big = 31,
  ret_fun = 32,
  update_frame = 33,
  catch_frame = 34,
  underflow_frame = 35,
  stop_frame = 36,
  tso = 52,
  stack = 53,
  atomically_frame = 55,
  catch_retry_frame = 56,
  catch_stm_frame = 57,
  annotation_frame = 65,
};

constexpr bool is_frame(std::uint32_t type) {
  return (type >= ret_bco && type <= stop_frame) ||
         (type >= atomically_frame && type <= catch_stm_frame) || type == annotation_frame;
}

// Whether two aligned words look like the table of a constructor, function or thunk, so that a
// procedure starts after them. Machine code almost never has this many zero bytes in a row.
constexpr bool starts_procedure(Word layout, Word type_word) {
  const auto type = static_cast<std::uint32_t>(type_word);
  constexpr Word few_fields = 0x000003ff'000003ff;
  return type >= first_constructor && type <= last_thunk && (layout & ~few_fields) == 0;
}

}  // namespace evtool::rts
