// One importer for each kind of file. `is_*` judge the file's first lines.
#pragma once

#include "evtool/writer.hpp"
#include "import/imported.hpp"

namespace evtool::import {

bool is_heap_profile(std::string_view head);
void read_heap_profile(ByteSource& text, Writer& events, Imported& imported);

bool is_profile_json(std::string_view head);
void read_profile_json(ByteSource& text, Imported& imported);

bool is_profile_text(std::string_view head);
void read_profile_text(ByteSource& text, Imported& imported);

// The statistics may be anywhere among other text, or absent.
void read_statistics(ByteSource& text, Writer& events, Imported& imported);

}  // namespace evtool::import
