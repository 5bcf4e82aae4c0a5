// A binary's contents as an rts::Memory, by link-time address.
#pragma once

#include <cstring>

#include "rts/memory.hpp"
#include "symbols/elf/elf_file.hpp"

namespace evtool::symbols {

// It reads only the segment that holds `address`, which keeps a scan of the code fast.
class FileMemory {
 public:
  FileMemory(const ElfFile& file, std::uint64_t address) : file_(file) {
    const std::string_view before = file.bytes_before(address);
    low_ = address - before.size();
    bytes_ = {before.data(), before.size() + file.bytes_at(address).size()};
  }

  bool read(rts::Word address, rts::Word& value) const {
    const rts::Word offset = address - low_;
    if (offset >= bytes_.size() || bytes_.size() - offset < sizeof value) return false;
    std::memcpy(&value, bytes_.data() + offset, sizeof value);
    return true;
  }
  [[nodiscard]] bool is_code(rts::Word address) const { return file_.is_code(address); }
  [[nodiscard]] bool may_be_code(rts::Word address) const { return is_code(address); }

 private:
  const ElfFile& file_;
  rts::Word low_;
  std::string_view bytes_;
};

}  // namespace evtool::symbols
