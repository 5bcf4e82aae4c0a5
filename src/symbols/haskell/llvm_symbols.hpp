// LLVM gives a symbol to each local procedure and each return point, named only by its unique.
#pragma once

#include "symbols/elf/elf_file.hpp"

namespace evtool::symbols {

// Makes the symbols those of GHC's own back end: a return point is part of the procedure before it,
// and a local procedure has none.
void join_llvm_symbols(std::vector<ElfSymbol>& symbols);

}  // namespace evtool::symbols
