// A source span as GHC prints it: `A.hs:5:1-30` or `A.hs:(14,9)-(15,52)`.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/text.hpp"

namespace evtool::symbols {

struct SourceSpan {
  std::string_view file;  // Empty for `<built-in>` and the like.
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

inline SourceSpan parse_source_span(std::string_view text) {
  for (std::size_t colon = text.find(':'); colon != std::string_view::npos;
       colon = text.find(':', colon + 1)) {
    std::string_view rest = text.substr(colon + 1);
    strip_prefix(rest, "(");
    const auto number = [&] {
      const std::size_t size = std::min(rest.find_first_not_of("0123456789"), rest.size());
      const auto value = parse_integer<std::uint32_t>(rest.substr(0, size));
      rest.remove_prefix(std::min(size + 1, rest.size()));
      return value.value_or(0);
    };
    if (const std::uint32_t line = number()) return {text.substr(0, colon), line, number()};
  }
  return {};
}

}  // namespace evtool::symbols
