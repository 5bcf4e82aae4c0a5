#include "base/buffer.hpp"

#include <algorithm>

namespace evtool {

void Buffer::grow(std::size_t more) {
  capacity_ = std::max({capacity_ * 2, size_ + more, std::size_t{64}});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
  std::copy_n(data_.get(), size_, larger.get());
  data_ = std::move(larger);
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
