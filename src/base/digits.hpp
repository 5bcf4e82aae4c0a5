// Numbers as text. Each function writes at `at`, may scribble on the 8 bytes past what it returns,
// and needs at most 32 bytes of room.
#pragma once

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

namespace evtool {
namespace digits {

inline constexpr std::uint64_t ten_to_8 = 100'000'000;

// The eight digits of `value`, one to a byte and the first in the lowest, by dividing all the
// lanes of a word at once.
inline std::uint64_t spread(std::uint32_t value) {
  const std::uint64_t fours = value / 10000 | std::uint64_t{value % 10000} << 32;
  const std::uint64_t high_pairs = (fours * 10486 >> 20) & 0x0000007f0000007f;
  const std::uint64_t pairs = high_pairs | (fours - high_pairs * 100) << 16;
  const std::uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
  return tens | (pairs - tens * 10) << 8;
}

inline char* store(char* at, std::uint64_t spread_digits, unsigned count) {
  spread_digits |= 0x3030303030303030;
  if constexpr (std::endian::native == std::endian::big)
    spread_digits = __builtin_bswap64(spread_digits);
  std::memcpy(at, &spread_digits, sizeof spread_digits);
  return at + count;
}

inline char* write_long(char* at, std::uint64_t value);

}  // namespace digits

inline char* write_decimal(char* at, std::uint64_t value) {
  if (value >= 10) return digits::write_long(at, value);
  *at = static_cast<char>('0' + value);
  return at + 1;
}

inline char* digits::write_long(char* at, std::uint64_t value) {
  if (value >= ten_to_8)
    return store(write_decimal(at, value / ten_to_8),
                 spread(static_cast<std::uint32_t>(value % ten_to_8)), 8);
  const std::uint64_t all = spread(static_cast<std::uint32_t>(value));
  const auto leading_zeros = static_cast<unsigned>(std::countr_zero(all)) / 8;
  return store(at, all >> leading_zeros * 8, 8 - leading_zeros);
}

// Nanoseconds as seconds with nine decimals.
inline char* write_seconds(char* at, std::uint64_t ns) {
  const std::uint64_t tenths = ns / digits::ten_to_8;
  at = write_decimal(at, tenths / 10);
  at[0] = '.';
  at[1] = static_cast<char>('0' + tenths % 10);
  return digits::store(at + 2, digits::spread(static_cast<std::uint32_t>(ns % digits::ten_to_8)),
                       8);
}

inline char* write_address(char* at, std::uint64_t value) {
  at[0] = '0';
  at[1] = 'x';
  return std::to_chars(at + 2, at + 18, value, 16).ptr;
}

}  // namespace evtool
