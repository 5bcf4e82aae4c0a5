// A list of byte strings that moves to a temporary file once it is large. A copy shares that file,
// so it may be read while the original grows, but must not grow itself.
#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#include "base/fd.hpp"

namespace evtool {

class Spool {
 public:
  void append(std::string_view item) {
    const auto size = static_cast<std::uint32_t>(item.size());
    memory_.append(reinterpret_cast<const char*>(&size), sizeof size).append(item);
    if (memory_.size() < chunk_size) return;
    if (!file_) file_ = std::make_shared<Fd>(temporary_file());
    write_all(file_->get(), memory_, name);
    chunks_.push_back(memory_.size());
    memory_.clear();
  }

  [[nodiscard]] bool empty() const { return memory_.empty() && chunks_.empty(); }

  void for_each(const std::function<void(std::string_view)>& visit) const {
    const auto visit_chunk = [&](std::string_view chunk) {
      for (std::uint32_t size = 0; !chunk.empty(); chunk.remove_prefix(sizeof size + size)) {
        std::memcpy(&size, chunk.data(), sizeof size);
        visit(chunk.substr(sizeof size, size));
      }
    };
    std::string chunk;
    std::uint64_t offset = 0;
    for (const std::size_t size : chunks_) {
      chunk.resize(size);
      offset += read_at(file_->get(), chunk, offset, name);
      visit_chunk(chunk);
    }
    visit_chunk(memory_);
  }

 private:
  static constexpr std::size_t chunk_size = std::size_t{256} << 10;
  static constexpr const char* name = "a working file in TMPDIR";
  std::string memory_;
  std::vector<std::size_t> chunks_;
  std::shared_ptr<Fd> file_;
};

}  // namespace evtool
