#include "symbols/haskell/llvm_symbols.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace evtool::symbols {
namespace {

bool is_llvm_unique(const ElfSymbol& symbol) {
  if (symbol.global) return false;
  std::string_view name = symbol.name;
  return strip_suffix(name, "_info$def") && !contains(name, "_");
}

}  // namespace

void join_llvm_symbols(std::vector<ElfSymbol>& symbols) {
  if (std::ranges::none_of(symbols, is_llvm_unique)) return;
  std::ranges::sort(symbols, {}, &ElfSymbol::address);
  auto procedure = symbols.begin();  // The first of its names.
  for (auto at = symbols.begin(); at != symbols.end(); ++at) {
    if (!is_llvm_unique(*at) || at->name[0] != 'c') {
      if (at->address != procedure->address) procedure = at;
      continue;
    }
    for (auto name = procedure; name != at && name->address == procedure->address; ++name)
      name->size = at->address + at->size - name->address;
  }
  std::erase_if(symbols, is_llvm_unique);
}

}  // namespace evtool::symbols
