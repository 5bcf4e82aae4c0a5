// Reads the text files that GHC and its runtime write. The content chooses the importer.
#pragma once

#include "base/input.hpp"
#include "import/imported.hpp"

namespace evtool::import {

inline constexpr std::size_t largest_text = std::size_t{1} << 30;

// Whether an input that starts like this is text rather than a log.
bool is_text(std::string_view head);
// Whether it is a JSON document that is neither a profile nor the compiler's output.
bool is_other_json(std::string_view head);

// Writes a log of what can be put as events, and returns the rest, which is empty if the text has
// nothing known in it. Throws Error, with the line, for a mistake in the text.
Imported read_text(Input& text, ByteSink& events);

}  // namespace evtool::import
