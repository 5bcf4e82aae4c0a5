// ELF symbols by address. It borrows the names from their file.
#pragma once

#include <span>

#include "symbols/elf/elf_file.hpp"

namespace evtool::symbols {

class SymbolTable {
 public:
  explicit SymbolTable(std::vector<ElfSymbol> symbols);

  // The symbol whose size covers `address`. Most Haskell code has none.
  [[nodiscard]] const ElfSymbol* covering(std::uint64_t address) const;
  // The last symbol at or before `address`, whatever its size.
  [[nodiscard]] const ElfSymbol* before(std::uint64_t address) const;
  // Up to `count` symbols past `address`.
  [[nodiscard]] std::span<const ElfSymbol> after(std::uint64_t address, std::size_t count) const;

 private:
  [[nodiscard]] std::size_t first_past(std::uint64_t address) const;
  std::vector<ElfSymbol> symbols_;
};

}  // namespace evtool::symbols
