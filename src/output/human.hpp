// What text and Markdown share: which parts of a report are shown, and how a value reads.
#pragma once

#include "output/render.hpp"

namespace evtool {

// Not yet escaped.
std::string human_cell(const Cell& cell, Unit unit);
std::string sparkline(const Shape& shape);
std::string series_caption(const Series& series);
std::string bar(double fraction, std::size_t width);

struct ShownTable {
  const Table* table;
  std::size_t limit;
  std::vector<std::size_t> columns;  // Those that are for people and hold something.
  std::vector<bool> is_number;       // For each of them.
  std::vector<double> largest;
};

struct Outline {
  bool overview = true;  // Verdict, metrics and series, as opposed to one table alone.
  std::vector<const Metric*> metrics;
  std::vector<ShownTable> tables;
  std::vector<std::string> notes;
};
Outline outline(const Report& report, const RenderOptions& options);

// A row of a prose table as one paragraph.
std::string paragraph(const ShownTable& shown, const Row& row);

inline constexpr std::string_view partial_notice =
    "Partial: the log is cut short or damaged, so these figures cover only what could be read.";

}  // namespace evtool
