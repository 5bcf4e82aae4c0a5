// A sliding view of a byte stream. Views are valid until the next `ensure`.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>

#include "evtool/fields.hpp"
#include "evtool/stream.hpp"

namespace evtool {

class ByteWindow {
 public:
  static constexpr std::size_t capacity = std::size_t{256} << 10;

  explicit ByteWindow(std::unique_ptr<ByteSource> source, u64 offset = 0)
      : source_(std::move(source)), base_(offset) {}

  [[nodiscard]] ByteSource& source() const { return *source_; }
  [[nodiscard]] std::string_view bytes() const { return {data_.get() + begin_, end_ - begin_}; }
  [[nodiscard]] u64 offset() const { return base_ + begin_; }
  void skip(std::size_t count) { begin_ += count; }

  // Reads until `count` bytes (at most `capacity`) are in view. False if the stream ends first.
  bool ensure(std::size_t count) {
    if (end_ - begin_ >= count) return true;
    std::memmove(data_.get(), data_.get() + begin_, end_ - begin_);
    base_ += begin_;
    end_ -= begin_;
    begin_ = 0;
    while (end_ < count && !ended_) {
      const std::size_t got = source_->read({data_.get() + end_, capacity - end_});
      ended_ = got == 0;
      end_ += got;
    }
    return end_ >= count;
  }

  bool starts_with(std::string_view text) {
    return ensure(text.size()) && bytes().starts_with(text);
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<char[]> data_ = std::make_unique_for_overwrite<char[]>(capacity);
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  u64 base_ = 0;
  bool ended_ = false;
};

}  // namespace evtool
