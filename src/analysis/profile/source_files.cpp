#include "analysis/profile/source_files.hpp"

#include <algorithm>
#include <map>

#include "base/plain_text.hpp"
#include "base/text.hpp"
#include "evtool/error.hpp"
#include "symbols/haskell/source_index.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

namespace fs = std::filesystem;

// A log may come from anyone, and its paths must not make us print any file we can read.
bool is_source(const fs::path& path) {
  constexpr std::array endings{".hs", ".lhs", ".hsc", ".chs", ".x",   ".y",  ".cmm",
                               ".c",  ".h",   ".cc",  ".cpp", ".hpp", ".rs", ".S"};
  return std::ranges::count(endings, path.extension()) != 0 && is_file(path);
}

// A file that cannot be read is like one that is not there.
std::string source_text(const std::string& recorded, const std::vector<std::string>& folders) {
  try {
    const auto path = find_source(recorded, folders);
    return path ? read_text_file(*path, symbols::largest_source_file) : "";
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::optional<fs::path> find_source(const fs::path& recorded,
                                    const std::vector<std::string>& folders) {
  const auto under = [&](const fs::path& folder) -> std::optional<fs::path> {
    const fs::path relative = recorded.relative_path();
    for (auto start = relative.begin(); start != relative.end(); ++start) {
      fs::path candidate = folder;
      for (auto part = start; part != relative.end(); ++part) candidate /= *part;
      if (is_source(candidate)) return candidate;
    }
    return std::nullopt;
  };
  for (const std::string& folder : folders) {
    if (auto found = under(folder)) return found;
  }
  return is_source(recorded) ? recorded : under(".");
}

void add_source_column(Table& table, const std::vector<std::string>& folders) {
  const std::size_t file = table.column("file").value_or(0);
  const std::size_t line = table.column("line").value_or(0);
  table.columns.push_back({"text", "source"});
  std::map<std::string, std::vector<Row*>> by_file;
  for (Row& row : table.rows) {
    row.emplace_back();
    if (const std::string* name = row[file].text()) by_file[*name].push_back(&row);
  }
  for (const auto& [name, rows] : by_file) {
    const std::string text = source_text(name, folders);
    const auto lines = split(text, '\n');
    for (Row* row : rows) {
      const auto number = static_cast<std::size_t>((*row)[line].number().value_or(0));
      if (number != 0 && number < lines.size()) row->back() = trim(lines[number - 1]);
    }
  }
}

}  // namespace evtool::analysis
