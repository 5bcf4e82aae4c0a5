// The one table of reports. The gates, the page and `info` all work from it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool {

// A table whose rows keep their names from run to run, so that they can be gated.
struct MeasuredTable {
  std::string_view key;
  std::string_view name_column;
  // The columns that a list of changes shows. The first also ranks the rows.
  std::vector<std::string_view> headlines;
};

enum class Audience : u8 {
  gate,  // It needs the measured tables, and is strict about loss.
  page,  // It needs finer steps of time.
};

struct ReportKind {
  std::string_view name;     // The first part of its metrics' names.
  std::string_view command;  // The command that prints it.
  Report (*run)(Log& log, Audience audience);
  std::vector<MeasuredTable> tables;
  // `info` suggests the command for a log that has events of one of these types.
  std::vector<std::string_view> events;
  int page_position;
};

// In the order of a list of metrics.
std::span<const ReportKind> all_reports();
// Null if there is none.
const ReportKind* find_report(std::string_view name);
std::vector<std::string_view> report_names();
// The same reports as people see them, on the page and in suggestions.
std::vector<const ReportKind*> reports_in_page_order();

}  // namespace evtool
