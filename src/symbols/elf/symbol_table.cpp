#include "symbols/elf/symbol_table.hpp"

#include <algorithm>
#include <cstring>

namespace evtool::symbols {

// Of several names for one address the best comes last: sized, global, then the least decorated.
SymbolTable::SymbolTable(std::vector<ElfSymbol> symbols) : symbols_(std::move(symbols)) {
  std::ranges::sort(symbols_, [](const ElfSymbol& a, const ElfSymbol& b) {
    if (a.address != b.address) return a.address < b.address;
    const auto rank = [](const ElfSymbol& s) {
      return std::tuple(s.size != 0, ~std::strspn(s.name, "_"), s.global, std::string_view(s.name));
    };
    return rank(a) < rank(b);
  });
}

std::size_t SymbolTable::first_past(std::uint64_t address) const {
  return static_cast<std::size_t>(
      std::ranges::upper_bound(symbols_, address, {}, &ElfSymbol::address) - symbols_.begin());
}

const ElfSymbol* SymbolTable::covering(std::uint64_t address) const {
  // Labels without a size can lie inside a function, so look past them.
  constexpr std::size_t most_labels = 64;
  const std::size_t end = first_past(address);
  for (std::size_t i = end; i > 0 && end - i < most_labels; --i) {
    const ElfSymbol& symbol = symbols_[i - 1];
    if (symbol.size != 0) return address - symbol.address < symbol.size ? &symbol : nullptr;
  }
  return nullptr;
}

const ElfSymbol* SymbolTable::before(std::uint64_t address) const {
  const std::size_t end = first_past(address);
  return end == 0 ? nullptr : &symbols_[end - 1];
}

std::span<const ElfSymbol> SymbolTable::after(std::uint64_t address, std::size_t count) const {
  const auto rest = std::span(symbols_).subspan(first_past(address));
  return rest.first(std::min(count, rest.size()));
}

}  // namespace evtool::symbols
