// Another process's memory as an rts::Memory. It is read in pieces, which are kept until `forget`.
#pragma once

#include <array>
#include <cstring>

#include "base/interner.hpp"
#include "rts/memory.hpp"
#include "target/memory_source.hpp"

namespace evtool::target {

class RemoteMemory {
 public:
  static constexpr rts::Word page_size = 4096;

  // `source` must outlive this.
  explicit RemoteMemory(const MemorySource& source) : source_(source) { read_regions(); }

  [[gnu::always_inline]] bool read(rts::Word address, rts::Word& value) {
    const Recent& recent = recent_[address / page_size % recent_.size()];
    const rts::Word offset = address % page_size;
    if (recent.page != address / page_size || offset > page_size - sizeof value)
      return read_slowly(address, value);
    std::memcpy(&value, recent.bytes + offset, sizeof value);
    return true;
  }

  bool is_code(rts::Word address) {
    return address - code_start_ < code_size_ || find_code(address);
  }
  bool may_be_code(rts::Word address) { return is_code(address) || is_code_loaded_since(address); }
  [[nodiscard]] bool is_static(rts::Word address) const {
    const Region* region = region_at(address);
    return region != nullptr && region->inode != 0;
  }

  // It ends at a zero byte, or after `longest` bytes.
  std::string read_text(rts::Word address, std::size_t longest);
  // Call it when the process has run. What cannot be written to is kept.
  void forget();
  // Larger pieces of the heap suit a reader of many objects. `size` is a power of two.
  void set_heap_piece(rts::Word size);

  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }
  [[nodiscard]] const Region* region_at(rts::Word address) const;
  void read_regions();

 private:
  struct Recent {
    rts::Word page = ~rts::Word{0};
    const char* bytes = nullptr;
  };
  struct Cache {
    IntMap<const char*> pieces;  // By address; null for one that cannot be read.
    std::vector<std::vector<char>> buffers;
    std::size_t buffers_used = 0;
  };

  bool read_slowly(rts::Word address, rts::Word& value);
  const char* page_at(rts::Word address);
  bool find_code(rts::Word address);
  bool is_code_loaded_since(rts::Word address);

  const MemorySource& source_;
  std::vector<Region> regions_;
  std::uint64_t regions_read_ns_ = 0;
  rts::Word code_start_ = 0;
  rts::Word code_size_ = 0;
  rts::Word heap_piece_ = page_size;
  Cache constant_;
  Cache changing_;
  std::array<Recent, 256> recent_;
};

}  // namespace evtool::target
