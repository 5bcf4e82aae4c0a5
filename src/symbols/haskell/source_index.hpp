// Which top-level declaration each line of a Haskell file belongs to. GHC's line table survives
// inlining but its names do not, so this is what names inlined code.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace evtool::symbols {

class SourceIndex {
 public:
  SourceIndex(std::string_view text, bool literate);

  [[nodiscard]] const std::string& module() const { return module_; }
  // Empty where the line is not in a function or method that can be named with certainty.
  [[nodiscard]] std::string_view function_at(std::uint32_t line) const;
  [[nodiscard]] bool declares(std::string_view name) const;
  // The first and last line of the declaration that holds `line`.
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> extent_at(std::uint32_t line) const;

 private:
  struct Declaration {
    std::uint32_t first_line;
    std::uint32_t last_line;
    std::string name;
  };
  [[nodiscard]] const Declaration* find(std::uint32_t line) const;
  void start(std::uint32_t line, std::string name);

  std::string module_ = "Main";
  std::vector<Declaration> declarations_;
};

inline constexpr std::size_t largest_source_file = std::size_t{32} << 20;

}  // namespace evtool::symbols
