// What a log holds, and whether it is whole.
#pragma once

#include "query/log.hpp"

namespace evtool {

// `validate` also checks that the events make sense together.
Report info_report(Log& log, bool validate);

}  // namespace evtool
