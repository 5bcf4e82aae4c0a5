#include "output/exports/prometheus.hpp"

#include <fmt/format.h>

#include "base/escape.hpp"
#include "base/text.hpp"

namespace evtool::output {

void PrometheusText::family(std::string_view name, std::string_view type, std::string_view help) {
  name_ = name;
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
}

void PrometheusText::sample(const Labels& labels, double value, std::string_view suffix) {
  std::vector<std::string> pairs;
  for (const auto& [key, raw] : labels) {
    std::string& pair = pairs.emplace_back(key + "=\"");
    for (const char c : printable(raw)) (pair += c == '"' || c == '\\' ? "\\" : "") += c;
    pair += '"';
  }
  text_ += fmt::format("{}{}{{{}}} {}\n", name_, suffix, join(pairs, ","), value);
}

}  // namespace evtool::output
