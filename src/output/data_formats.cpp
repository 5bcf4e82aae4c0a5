// JSON and CSV: raw values, and every row unless told otherwise.
#include <algorithm>

#include "output/render.hpp"

namespace evtool::output {

using namespace model;

namespace {

void write_metrics(JsonWriter& json, const std::vector<Metric>& metrics) {
  std::vector<std::string> groups_done;
  for (const Metric& metric : metrics) {
    const std::size_t dot = metric.key.find('.');
    if (dot == std::string::npos) {
      write_cell(json.line(2).key(metric.key), metric.value);
      continue;
    }
    const std::string prefix = metric.key.substr(0, dot + 1);
    if (std::ranges::count(groups_done, prefix) != 0) continue;
    groups_done.push_back(prefix);
    json.line(2).key(prefix.substr(0, dot)).open('{');
    for (const Metric& member : metrics) {
      if (member.key.starts_with(prefix))
        write_cell(json.key(member.key.substr(dot + 1)), member.value);
    }
    json.close('}');
  }
}

void write_row(JsonWriter& json, const Table& table, const Row& row) {
  if (table.form == TableForm::map) return write_cell(json.key(*row[0].text()), row[1]);
  if (table.form == TableForm::list) return write_cell(json, row[0]);
  json.open('{');
  for (std::size_t i = 0; i < row.size(); ++i) write_cell(json.key(table.columns[i].key), row[i]);
  json.close('}');
}

// What `--top` left out of a table.
struct LeftOut {
  const Table* table;
  std::size_t rows = 0;
  Row sums = Row(table->columns.size());
};

LeftOut write_table(JsonWriter& json, const Table& table, std::size_t limit, OutputBuffer& out) {
  const bool is_map = table.form == TableForm::map;
  json.line(2).key(table.key).open(is_map ? '{' : '[');
  LeftOut rest{&table};
  std::size_t seen = 0;
  table.for_each_row(0, false, [&](const Row& row) {
    if (++seen > limit && limit != 0) {
      ++rest.rows;
      return table.add_up(rest.sums, row);
    }
    write_row(json.line(4), table, row);
    out.flush_if_full();
  });
  json.close(is_map ? '}' : ']');
  return rest;
}

// It is apart from the tables, so that each of their rows is a real one.
void write_left_out(JsonWriter& json, const std::vector<LeftOut>& all) {
  if (all.empty()) return;
  json.line(2).key("left_out").open('{');
  for (const auto& [table, rows, sums] : all) {
    json.line(4).key(table->key).open('{').member("rows", rows);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (!sums[i].is_null()) write_cell(json.key(table->columns[i].key), sums[i]);
    }
    json.close('}');
  }
  json.close('}');
}

void put_csv_cell(Buffer& out, const Cell& cell) {
  if (const std::string* text = cell.text()) {
    put_csv_text(out, *text);
  } else if (const Nested* nested = cell.nested()) {
    put_csv_text(out, nested->text);
  } else if (!cell.is_null()) {
    JsonWriter json(out);
    write_cell(json, cell);
  }
}

Table summary_table(const Report& report) {
  Table table{"summary", "", {{"metric", ""}, {"value", ""}}};
  table.rows.push_back({"complete", report.complete});
  for (const Metric& metric : report.metrics) table.rows.push_back({metric.key, metric.value});
  return table;
}

}  // namespace

void write_cell(JsonWriter& json, const Cell& cell) {
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          json.null();
        } else if constexpr (std::is_same_v<T, Shape>) {
          json.array(value);
        } else if constexpr (std::is_same_v<T, std::shared_ptr<const Nested>>) {
          json.open('[');
          for (const Row& row : value->table->rows) write_row(json, *value->table, row);
          json.close(']');
        } else {
          json.value(value);
        }
      },
      cell.value());
}

void render_json(const Report& report, const RenderOptions& options, OutputBuffer& out) {
  JsonWriter json(out);
  json.open('{');
  json.line(2).member("schema", 1);
  json.line(2).member("complete", report.complete);
  json.line(2).member("verdict", report.verdict);
  write_metrics(json, report.metrics);
  std::vector<LeftOut> left_out;
  for (const Table& table : report.tables) {
    if (!options.table.empty() && options.table != table.key) continue;
    LeftOut rest = write_table(json, table, options.top.value_or(0), out);
    if (rest.rows != 0) left_out.push_back(std::move(rest));
  }
  write_left_out(json, left_out);
  if (!report.series.empty()) {
    json.line(2).key("over_time").open('{');
    for (const Series& series : report.series) {
      json.line(4).key(series.key).open('{').member("start_ns", series.start_ns);
      json.member("end_ns", series.end_ns).key("values").array(series.values).close('}');
    }
    json.close('}');
  }
  json.line(2).key("notes").array(report.notes);
  out.put("\n}\n");
}

void render_csv(const Report& report, const RenderOptions& options, OutputBuffer& out) {
  const Table summary = summary_table(report);
  const std::string& wanted = options.table.empty() ? report.csv_table : options.table;
  const Table* chosen =
      wanted.empty() && !report.tables.empty() ? report.tables.data() : report.table(wanted);
  const Table& table = chosen != nullptr ? *chosen : summary;
  const auto put_row = [&](const Row& row) {
    bool first = true;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if ((table.columns[i].traits & holds_shapes) != 0) continue;
      if (!first) out.put(',');
      first = false;
      put_csv_cell(out, row[i]);
    }
    out.put('\n');
    out.flush_if_full();
  };
  Row keys;
  for (const Column& column : table.columns) keys.emplace_back(column.key);
  put_row(keys);
  table.for_each_row(options.top.value_or(0), true, put_row);
}

}  // namespace evtool::output
