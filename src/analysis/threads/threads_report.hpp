// What ran, what waited, and on what?
#pragma once

#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

class Evidence;

model::Report threads_report(query::Log& log);
model::Report threads_report(Evidence& evidence);

}  // namespace evtool::analysis
