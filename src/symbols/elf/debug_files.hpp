// Finds a binary's separate debug file, by build id or .gnu_debuglink, where GDB would.
#pragma once

#include "symbols/elf/elf_file.hpp"

namespace evtool::symbols {

// A file that belongs to another build is never returned. `may_fetch` allows asking debuginfod.
std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary,
                                         const std::vector<std::string>& debug_dirs,
                                         bool may_fetch);

// A file of this build in `debug_dirs` or from debuginfod, for when the binary itself is gone.
std::unique_ptr<ElfFile> find_by_build_id(const std::string& build_id,
                                          const std::string& binary_path,
                                          const std::vector<std::string>& debug_dirs);

}  // namespace evtool::symbols
