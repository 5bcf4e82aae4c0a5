// Looking at the start of a stream without losing it.
#pragma once

#include <algorithm>

#include "evtool/stream.hpp"

namespace evtool {

// `count` may be a limit far above the size of the stream, so memory is taken as bytes arrive.
inline std::string read_up_to(ByteSource& source, std::size_t count) {
  constexpr std::size_t step = std::size_t{64} << 10;
  std::string bytes;
  std::size_t have = 0;
  while (have < count) {
    bytes.resize(std::min(count, have + step));
    const std::size_t got = source.read(std::span(bytes).subspan(have));
    if (got == 0) break;
    have += got;
  }
  bytes.resize(have);
  return bytes;
}

// Gives back `head`, then the rest of `source`.
class Replay : public ByteSource {
 public:
  Replay(std::unique_ptr<ByteSource> source, std::string head)
      : source_(std::move(source)), head_(std::move(head)) {}
  std::size_t read(std::span<char> buffer) override {
    if (head_.empty()) return source_->read(buffer);
    const std::size_t count = head_.copy(buffer.data(), buffer.size());
    head_.erase(0, count);
    return count;
  }
  [[nodiscard]] std::string name() const override { return source_->name(); }
  [[nodiscard]] std::optional<std::string> fault() const override { return source_->fault(); }
  void allow_end(bool allowed) override { source_->allow_end(allowed); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string head_;
};

}  // namespace evtool
