// What a log holds, and whether it is whole.
#pragma once

#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

// `validates` also checks that the events make sense together.
model::Report info_report(query::Log& log, bool validates);

}  // namespace evtool::analysis
