// A growing text buffer whose appends are cheap enough for one call per field of each event.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace evtool {

class Buffer {
 public:
  void put(char c) {
    *room(1) = c;
    ++size_;
  }
  // Inlined, a short literal becomes a few stores. In a large unit the compiler may not see that.
  [[gnu::always_inline]] void put(std::string_view text) {
    if (text.empty()) return;
    std::memcpy(room(text.size()), text.data(), text.size());
    size_ += text.size();
  }
  void put_hex(std::string_view bytes);

  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }
  [[nodiscard]] std::string str() const { return std::string(view()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  void truncate(std::size_t size) { size_ = size; }

  // For writing directly: at least `more` bytes at the end, and then where the writing stopped.
  char* room(std::size_t more) {
    if (more > capacity_ - size_) [[unlikely]]
      grow(more);
    return data_.get() + size_;
  }
  void extend_to(const char* end) { size_ = static_cast<std::size_t>(end - data_.get()); }

 private:
  void grow(std::size_t more);

  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace evtool
