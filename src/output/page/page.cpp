#include "output/page/page.hpp"

#include "base/text.hpp"
#include "output/human.hpp"

namespace evtool::output {

using namespace model;

namespace {

constexpr std::size_t most_rows = 1200;
constexpr std::size_t ranked_rows = 100;
constexpr std::size_t longest_cell = 300;
constexpr std::size_t longest_prose = 1000;
constexpr std::size_t longest_name = 120;

// Four digits are more than a chart can show.
void write_shape(JsonWriter& json, const Shape& shape) {
  json.open('[');
  for (const double value : shape) {
    if (std::isfinite(value)) {
      json.raw(fmt::format("{:.4g}", value));
    } else {
      json.null();
    }
  }
  json.close(']');
}

// A number goes with its text, so that the page sorts by the one and shows the other.
void write_page_cell(JsonWriter& json, const Cell& cell, Unit unit, std::size_t width) {
  if (const auto* shape = std::get_if<Shape>(&cell.value())) {
    write_shape(json.open('{').key("shape"), *shape);
    json.close('}');
  } else if (const auto number = cell.number()) {
    json.open('[').value(*number).value(human_cell(cell, unit)).close(']');
  } else if (cell.is_null()) {
    json.null();
  } else {
    json.value(page_text(human_cell(cell, unit), width));
  }
}

// Of a long table, the rows at both ends of each column, so that any sort shows the right first
// rows.
std::vector<bool> rows_at_the_ends(const ShownTable& shown) {
  const std::vector<Row>& rows = shown.table->rows;
  std::vector<bool> is_kept(rows.size());
  std::fill_n(is_kept.begin(), ranked_rows, true);
  for (const std::size_t column : shown.columns) {
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i][column].number() || rows[i][column].text() != nullptr) order.push_back(i);
    }
    std::ranges::stable_sort(order, {}, [&](std::size_t i) {
      const Cell& cell = rows[i][column];
      return std::pair(cell.number(), cell.text() != nullptr ? std::string_view(*cell.text()) : "");
    });
    for (std::size_t i = 0; i < std::min(ranked_rows, order.size()); ++i)
      is_kept[order[i]] = is_kept[order[order.size() - 1 - i]] = true;
  }
  return is_kept;
}

void write_table(JsonWriter& json, const ShownTable& shown) {
  const Table& table = *shown.table;
  const bool is_prose = table.form == TableForm::prose;
  json.open('{').member("key", table.key).member("title", page_text(table.title, longest_cell));
  json.member("prose", is_prose).key("columns").open('[');
  for (const std::size_t i : shown.columns) {
    const Column& column = table.columns[i];
    json.open('{').member("key", column.key).member("label", page_text(column.label, longest_name));
    json.member("bar", (column.traits & with_bar) != 0).close('}');
  }
  json.close(']').key("rows").open('[');
  const bool is_long = table.rows.size() > most_rows;
  const std::vector<bool> is_kept = is_long ? rows_at_the_ends(shown) : std::vector<bool>();
  std::size_t count = 0;
  table.for_each_row(0, false, [&](const Row& row) {
    const std::size_t index = count++;
    if (is_long ? !is_kept[index] : index >= most_rows) return;
    json.open('[');
    if (is_prose) json.value(page_text(paragraph(shown, row), longest_prose));
    for (const std::size_t i : is_prose ? std::vector<std::size_t>() : shown.columns)
      write_page_cell(json, row[i], table.columns[i].unit, longest_cell);
    json.close(']');
  });
  // A table that is never held in memory has only its own order.
  json.close(']').member("count", count).member("sorts", is_long || count <= most_rows);
  json.member("ranked", is_long ? ranked_rows : std::min(count, most_rows)).close('}');
}

void write_report(JsonWriter& json, const Report& report) {
  RenderOptions options;
  options.top = most_rows;
  options.all_tables = true;
  Outline parts = outline(report, options);
  if (!report.has_data && report.name != "info") parts = {};
  json.open('{')
      .member("name", report.name)
      .member("complete", report.complete)
      .member("has_data", report.has_data);
  json.member("verdict", page_text(report.verdict, longest_prose)).key("metrics").open('[');
  for (const Metric* metric : parts.metrics) {
    json.open('[').value(metric->label);
    json.value(page_text(human_cell(metric->value, metric->unit), longest_cell)).close(']');
  }
  json.close(']').key("series").open('[');
  for (const Series& series : report.series) {
    json.open('{').member("key", series.key).member("label", series.label);
    json.member("unit", unit_name(series.unit));
    json.member("start_ns", series.start_ns).member("end_ns", series.end_ns);
    write_shape(json.key("values"), series.values);
    json.close('}');
  }
  json.close(']').key("tables").open('[');
  for (const ShownTable& shown : parts.tables) write_table(json, shown);
  json.close(']').key("notes").open('[');
  for (const std::string& note : parts.notes) json.value(page_text(note, longest_prose));
  json.close(']').close('}');
}

void write_shifts(JsonWriter& json, const Flame::Shifts& shifts) {
  json.open('{');
  for (const auto& [id, shift] : shifts)
    write_shape(json.key(std::to_string(id)),
                {shift.before, shift.after, shift.is_real ? 1.0 : 0.0});
  json.close('}');
}

void write_flame(JsonWriter& json, const Flame& flame) {
  const Profile& tree = flame.tree;
  json.open('{').member("start_ns", flame.extent.start_ns).member("end_ns", flame.extent.end_ns);
  json.member("steps", flame.steps).member("period_ns", tree.measure.period_ns());
  json.member("measure", page_text(tree.measure.name, longest_name));
  json.member("unit", unit_name(tree.measure.size_unit())).member("count", tree.weight().count);
  json.member("amount_unit", unit_name(tree.measure.unit)).member("own", flame.only_own);
  json.member("least_weight", flame.least_weight).key("functions").open('[');
  for (Profile::Id id = 0; id < tree.functions.size(); ++id) {
    const Profile::Function& function = tree.functions[id];
    const std::string place = short_place(function.file, function.line);
    json.open('[').value(page_text(function.name, longest_name));
    json.value(page_text(function.module, longest_name / 2));
    json.value(page_text(place, longest_name / 2));
    json.value(tree.measure.size_of(flame.function_totals[id])).close(']');
  }
  json.close(']').key("nodes").open('[');
  for (Profile::Id id = 1; id < tree.nodes.size(); ++id)
    json.value(id - tree.nodes[id].parent).value(tree.function_of(id));
  json.close(']').key("samples").open('[');
  for (const Profile::TimedWeight& timed : tree.over_time)
    json.value(timed.step).value(timed.node).value(tree.measure.size_of(timed.weight));
  write_shifts(json.close(']').key("path_shifts"), flame.path_shifts);
  write_shifts(json.key("total_shifts"), flame.total_shifts);
  write_shifts(json.key("self_shifts"), flame.self_shifts);
  json.close('}');
}

}  // namespace

std::string page_text(std::string_view text, std::size_t width) {
  // Combining marks have no width, so the bytes need a limit too.
  return shorten(printable(text.substr(0, 4 * width)), width);
}

void write_page(const PageContent& content, OutputBuffer& out) {
  out.put(page_before_data);
  JsonWriter json(out);
  json.open('{').member("version", EVTOOL_VERSION);
  json.member("title", page_text(content.title, longest_name));
  json.member("baseline", page_text(content.baseline, longest_name));
  json.member("baseline_is_partial", content.baseline_is_partial);
  json.member("window", page_text(content.window, longest_cell))
      .member("filters", page_text(content.filters, longest_cell));
  json.key("warnings").open('[');
  for (const std::string& warning : content.warnings) json.value(page_text(warning, longest_cell));
  json.close(']').key("reports").open('[');
  for (const Report& report : content.reports) write_report(json.line(0), report);
  content.timeline.write(json.close(']').line(0).key("timeline"));
  json.key("flames").open('[');
  for (const Flame& flame : content.flames) write_flame(json.line(0), flame);
  json.close(']').close('}');
  out.put(page_after_data);
}

}  // namespace evtool::output
