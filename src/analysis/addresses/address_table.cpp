#include "analysis/addresses/address_table.hpp"

#include <fmt/compile.h>

#include <algorithm>

#include "base/text.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

using std::uint64_t;

// Text goes over a table several times, so each address is named once and kept in little room:
// its cells as text, each ended by a zero byte and empty if unknown.
struct NamedAddresses {
  std::string cells;
  std::vector<std::pair<uint64_t, std::size_t>> rows;  // An address, and where its cells begin.
};

void append_cells(std::string& cells, const symbols::Resolved& r, bool with_data) {
  const auto add = [&](std::string_view text) {
    cells.append(text.substr(0, text.find('\0'))) += '\0';
  };
  const auto add_number = [&](std::uint32_t number) {
    add(number != 0 ? std::to_string(number) : "");
  };
  const bool named = !r.function.empty();
  if (with_data) {
    add(r.function);
    add(named || r.line != 0 ? r.module : "");
    add(r.file);
    add_number(r.line);
    add_number(r.column);
    add(r.raw_name);
    add(r.inlined_into);
  }
  if (!named) cells += r.group.empty() ? "unknown" : "unknown ";
  add(named ? r.function : r.group);
  add(r.line != 0 ? fmt::format(FMT_COMPILE("{}:{}"), r.file, r.line) : "");
}

NamedAddresses name_in_order(symbols::Symbolizer& symbolizer, std::span<const uint64_t> addresses,
                             bool with_data) {
  std::vector<std::pair<uint64_t, std::size_t>> order;
  order.reserve(addresses.size());
  for (const uint64_t address : addresses) order.emplace_back(address, order.size());
  std::ranges::sort(order, {}, [](const auto& entry) { return entry.first; });

  NamedAddresses named;
  named.rows.resize(addresses.size());
  std::string cells;
  std::size_t start = 0;
  for (const auto& [address, position] : order) {
    cells.clear();
    append_cells(cells, symbolizer.resolve(address), with_data);
    if (std::string_view(named.cells).substr(start) != cells) {
      start = named.cells.size();
      named.cells += cells;
    }
    named.rows[position] = {address, start};
  }
  return named;
}

}  // namespace

Table address_table(symbols::Symbolizer& symbolizer, std::span<const uint64_t> addresses,
                    bool with_data) {
  Table table{"addresses", "", {{"address", "address"}}};
  if (with_data) {
    for (const char* key :
         {"function", "module", "file", "line", "column", "raw_name", "inlined_into"})
      table.columns.push_back({key, "", Unit::none, data_only});
  }
  table.columns.insert(table.columns.end(), {{"label", "function"}, {"location", "where"}});
  table.stream = [named = name_in_order(symbolizer, addresses, with_data),
                  width = table.columns.size(), line = table.column("line"),
                  column = table.column("column")](const RowVisitor& visit) {
    Row row;
    for (std::size_t i = 0; i < named.rows.size(); ++i) {
      // The cells lie in order of address, and the rows need not.
      if (i + 4 < named.rows.size())
        __builtin_prefetch(named.cells.data() + named.rows[i + 4].second);
      const auto [address, start] = named.rows[i];
      row.clear();
      row.push_back(address_cell(address));
      for (const char* at = named.cells.data() + start; row.size() < width;) {
        const std::string_view text(at);
        at += text.size() + 1;
        if (text.empty()) {
          row.emplace_back();
        } else if (row.size() == line || row.size() == column) {
          row.emplace_back(parse_integer<std::uint32_t>(text));
        } else {
          row.emplace_back(text);
        }
      }
      visit(row);
    }
  };
  return table;
}

}  // namespace evtool::analysis
