// Finds the source files that a log names.
#pragma once

#include <filesystem>

#include "model/report.hpp"

namespace evtool::analysis {

bool is_file(const std::filesystem::path& path);
// Under each folder, the longest tail of the path that exists; then the path as recorded.
std::optional<std::filesystem::path> find_source(const std::filesystem::path& recorded,
                                                 const std::vector<std::string>& folders);

// Quotes each row's line, for a table with the columns `file` and `line`.
void add_source_column(model::Table& table, const std::vector<std::string>& folders);

}  // namespace evtool::analysis
