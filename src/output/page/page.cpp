#include "output/page/page.hpp"

#include "base/text.hpp"
#include "output/human.hpp"

namespace evtool::output {

using namespace model;

namespace {

constexpr std::size_t most_rows = 200;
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
  table.for_each_row(shown.limit, true, [&](const Row& row) {
    json.open('[');
    if (is_prose) json.value(page_text(paragraph(shown, row), longest_prose));
    for (const std::size_t i : is_prose ? std::vector<std::size_t>() : shown.columns)
      write_page_cell(json, row[i], table.columns[i].unit, longest_cell);
    json.close(']');
  });
  json.close(']').close('}');
}

void write_report(JsonWriter& json, const Report& report) {
  RenderOptions options;
  options.top = most_rows;
  options.all_tables = true;
  const Outline parts = outline(report, options);
  json.open('{').member("name", report.name).member("complete", report.complete);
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

void write_flame(JsonWriter& json, const Flame& flame) {
  const Profile& tree = flame.tree;
  json.open('{').member("start_ns", flame.extent.start_ns).member("end_ns", flame.extent.end_ns);
  json.member("steps", flame.steps).member("period_ns", tree.measure.period_ns());
  json.member("measure", page_text(tree.measure.name, longest_name));
  json.member("unit", unit_name(tree.measure.size_unit())).member("count", tree.weight().count);
  json.member("least_weight", flame.least_weight).key("functions").open('[');
  for (const Profile::Function& function : tree.functions) {
    const std::string place =
        function.line != 0 ? fmt::format("{}:{}", base_name(function.file), function.line) : "";
    json.open('[').value(page_text(function.name, longest_name));
    json.value(page_text(function.module, longest_name / 2));
    json.value(page_text(place, longest_name / 2)).close(']');
  }
  json.close(']').key("nodes").open('[');
  for (Profile::Id id = 1; id < tree.nodes.size(); ++id)
    json.value(tree.nodes[id].parent).value(tree.function_of(id));
  json.close(']').key("samples").open('[');
  for (const Profile::TimedWeight& timed : tree.over_time)
    json.value(timed.step).value(timed.node).value(tree.measure.size_of(timed.weight));
  json.close(']').member("shifts_by_function", flame.shifts_by_function);
  Shape shifts;
  for (const Flame::Shift& shift : flame.shifts)
    shifts.insert(shifts.end(), {shift.old_share, shift.new_share, shift.is_real ? 1.0 : 0.0});
  write_shape(json.key("shifts"), shifts);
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
  json.member("baseline", page_text(content.baseline, longest_name)).key("reports").open('[');
  for (const Report& report : content.reports) write_report(json.line(0), report);
  content.timeline.write(json.close(']').line(0).key("timeline"));
  json.line(0).key("flame");
  if (content.flame) {
    write_flame(json, *content.flame);
  } else {
    json.null();
  }
  json.close('}');
  out.put(page_after_data);
}

}  // namespace evtool::output
