// Why is it slow, or large?
#pragma once

#include <memory>
#include <optional>

#include "base/pattern.hpp"
#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

class Evidence;

// Of any number of logs. Times and samples are added up, and each other finding is given for the
// log in which it costs most.
class Explanation {
 public:
  // Without `own_code`, the log says which code is the user's.
  explicit Explanation(std::optional<Pattern> own_code) : own_code_(std::move(own_code)) {}

  void add(query::Log& log);
  void add(Evidence& evidence);
  // At least one log must have been added. Of several, `given` has the files and folders as named.
  [[nodiscard]] model::Report report(const std::vector<std::string>& given = {}) const;

 private:
  struct Sum;

  std::optional<Pattern> own_code_;
  std::shared_ptr<Sum> sum_;
};

inline model::Report explain_report(query::Log& log, const std::optional<Pattern>& own_code) {
  Explanation explanation(own_code);
  explanation.add(log);
  return explanation.report();
}

}  // namespace evtool::analysis
