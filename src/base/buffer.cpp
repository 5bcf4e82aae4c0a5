#include "base/buffer.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

namespace evtool {
namespace {

using std::uint64_t;
constexpr uint64_t ten_to_8 = 100'000'000;
constexpr uint64_t ascii_zeros = 0x3030303030303030;

// The eight digits of `value`, one to a byte and the first in the lowest, by dividing all the
// lanes of a word at once.
uint64_t digit_bytes(uint64_t value) {
  const uint64_t fours = value / 10000 | (value % 10000) << 32;
  const uint64_t high_pairs = (fours * 10486 >> 20) & 0x0000007f0000007f;
  const uint64_t pairs = high_pairs | (fours - high_pairs * 100) << 16;
  const uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
  return tens | (pairs - tens * 10) << 8;
}

void store_digits(char* at, uint64_t digits) {
  digits |= ascii_zeros;
  if constexpr (std::endian::native == std::endian::big) digits = __builtin_bswap64(digits);
  std::memcpy(at, &digits, sizeof digits);
}

}  // namespace

void Buffer::grow(std::size_t more) {
  capacity_ = std::max({capacity_ * 2, size_ + more, std::size_t{64}});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
  std::copy_n(data_.get(), size_, larger.get());
  data_ = std::move(larger);
}

void Buffer::put_long_decimal(uint64_t value) {
  if (value >= ten_to_8) {
    put_decimal(value / ten_to_8);
    store_digits(room(8), digit_bytes(value % ten_to_8));
    size_ += 8;
    return;
  }
  const uint64_t digits = digit_bytes(value);
  const auto leading_zeros = static_cast<unsigned>(std::countr_zero(digits)) / 8;
  store_digits(room(8), digits >> leading_zeros * 8);
  size_ += 8 - leading_zeros;
}

void Buffer::put_seconds(uint64_t ns) {
  const uint64_t tenths = ns / ten_to_8;
  put_decimal(tenths / 10);
  char* at = room(10);
  at[0] = '.';
  at[1] = static_cast<char>('0' + tenths % 10);
  store_digits(at + 2, digit_bytes(ns % ten_to_8));
  size_ += 10;
}

void Buffer::put_address(uint64_t value) {
  put("0x");
  char* at = room(16);
  size_ += static_cast<std::size_t>(std::to_chars(at, at + 16, value, 16).ptr - at);
}

void Buffer::put_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    put(digits[byte >> 4]);
    put(digits[byte & 15]);
  }
}

}  // namespace evtool
