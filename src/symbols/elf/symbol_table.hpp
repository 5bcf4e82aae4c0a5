// ELF symbols by address. It borrows the names from their file.
#pragma once

#include <span>

#include "symbols/elf/elf_file.hpp"

namespace evtool::symbols {

class SymbolTable {
 public:
  explicit SymbolTable(const std::vector<ElfSymbol>& symbols);

  // The symbol whose size covers `address`. Most Haskell code has none.
  [[nodiscard]] const ElfSymbol* covering(std::uint64_t address) const;
  // The last symbol at or before `address`, whatever its size.
  [[nodiscard]] const ElfSymbol* before(std::uint64_t address) const;
  // Up to `count` symbols past `address`.
  [[nodiscard]] std::span<const ElfSymbol> after(std::uint64_t address, std::size_t count) const;

 private:
  [[nodiscard]] std::size_t first_past(std::uint64_t address) const;
  [[nodiscard]] std::size_t bucket_of(std::uint64_t address) const;
  [[nodiscard]] const ElfSymbol& at(std::size_t index) const;
  void sort_bucket(std::size_t bucket) const;

  // A recording asks for a few thousand of perhaps a million symbols. So they are only dealt into
  // buckets by address, and a bucket is sorted when it is first needed.
  mutable std::vector<ElfSymbol> symbols_;
  mutable std::vector<bool> is_sorted_;
  std::vector<std::size_t> starts_;  // Of each bucket, and then the end.
  std::uint64_t lowest_ = ~std::uint64_t{0};
  unsigned shift_ = 0;
};

}  // namespace evtool::symbols
