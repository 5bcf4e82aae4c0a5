// Names a recording's addresses again, from better files than there were at the time.
#pragma once

#include "base/input.hpp"
#include "evtool/reader.hpp"

namespace evtool::symbols {

struct Resymbolized {
  u64 frames = 0;
  u64 named_before = 0;
  u64 named = 0;
  u64 with_lines = 0;
  std::vector<std::string> warnings;
  Diagnostics diagnostics;
};

// `binaries` stand in for those of the same build id; one that matches none is an Error. A frame
// keeps its old name unless the new one says more.
Resymbolized resymbolize(Input& input, ByteSink& output, const std::vector<std::string>& binaries,
                         const std::vector<std::string>& debug_dirs);

}  // namespace evtool::symbols
