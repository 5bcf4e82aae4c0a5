// Prometheus's text format.
#pragma once

#include <string>
#include <vector>

namespace evtool::output {

using Labels = std::vector<std::pair<std::string, std::string>>;

class PrometheusText {
 public:
  // Begins a family. All of its samples must follow before the next begins.
  void family(std::string_view name, std::string_view type, std::string_view help);
  // `suffix` is for the parts of a histogram.
  void sample(const Labels& labels, double value, std::string_view suffix = "");
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

}  // namespace evtool::output
