// What text and Markdown share: which parts of a report are shown, and how a value reads.
#pragma once

#include "output/render.hpp"

namespace evtool::output {

// Not yet escaped.
std::string human_cell(const model::Cell& cell, Unit unit);
std::string sparkline(const model::Shape& shape);
std::string series_caption(const model::Series& series);
std::string bar(double fraction, std::size_t width);

struct ShownTable {
  const model::Table* table;
  std::size_t limit;
  std::vector<std::size_t> columns;  // Those that are for people and hold something.
  std::vector<bool> is_number;       // For each of them.
  std::vector<double> largest;
};

struct Outline {
  bool overview = true;  // Verdict, metrics and series, as opposed to one table alone.
  std::vector<const model::Metric*> metrics;
  std::vector<ShownTable> tables;
  std::vector<std::string> notes;
};
Outline outline(const model::Report& report, const RenderOptions& options);

// A row of a prose table as one paragraph.
std::string paragraph(const ShownTable& shown, const model::Row& row);

inline constexpr std::string_view partial_notice =
    "Partial: something is missing from the log, so these figures cover only what it holds.";

}  // namespace evtool::output
