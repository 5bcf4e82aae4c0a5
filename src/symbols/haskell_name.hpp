// From GHC's linker symbols back to what the programmer wrote.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace evtool {

// Nothing if the text is not a valid Z-encoding.
std::optional<std::string> z_decode(std::string_view encoded);

struct HaskellSymbol {
  std::string module;
  std::string binder;  // As the optimiser named it, such as `$w$sgo`.
  bool operator==(const HaskellSymbol&) const = default;
};

// Takes `unit_Module_name_info`, and `_Module_name_unique_entry` of -fexpose-internal-symbols.
std::optional<HaskellSymbol> parse_haskell_symbol(std::string_view symbol);

// The binder without the marks of workers and specialisations, and with its instance if it is a
// method: `show (ShowT)`. Empty for one that the compiler made up, such as `lvl` or `sat`.
std::string written_name(std::string_view binder);

std::string method_name(std::string_view method, std::string_view instance);

}  // namespace evtool
