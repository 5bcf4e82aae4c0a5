// What is every Haskell thread doing, and is it a deadlock?
#pragma once

#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

// `all_frames` keeps the runtime's update, catch and apply frames.
model::Report dump_report(query::Log& log, bool all_frames);

}  // namespace evtool::analysis
