// The package and module of code in a stripped binary, from the tables that every Haskell program
// keeps. Code is linked module by module, so an address between two anchors that agree is theirs.
// The nearest anchor alone would be wrong more often than right.
#pragma once

#include "symbols/elf/elf_file.hpp"

namespace evtool::symbols {

class Anchors {
 public:
  // `file` must outlive this.
  explicit Anchors(const ElfFile& file);

  // Each is empty if it is not known.
  [[nodiscard]] std::string_view module_at(std::uint64_t address) const;
  [[nodiscard]] std::string_view package_at(std::uint64_t address) const;

  struct Anchor {
    std::uint64_t address;
    std::string_view unit;
    std::string_view module;  // Empty if only its unit is known.
  };

 private:
  std::vector<Anchor> of_modules_;
  std::vector<Anchor> of_units_;
};

}  // namespace evtool::symbols
