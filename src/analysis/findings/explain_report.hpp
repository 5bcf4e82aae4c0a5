// Why is it slow, or large?
#pragma once

#include <optional>

#include "base/pattern.hpp"
#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

// Without `own_code`, the log says which code is the user's.
model::Report explain_report(query::Log& log, const std::optional<Pattern>& own_code);

}  // namespace evtool::analysis
