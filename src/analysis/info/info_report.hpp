// What a log holds, and whether it is whole.
#pragma once

#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool {

// `validates` also checks that the events make sense together.
Report info_report(Log& log, bool validates);

}  // namespace evtool
