// What is every Haskell thread doing, and is it a deadlock?
#pragma once

#include "analysis/dump/read_dump.hpp"
#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

inline constexpr const char* no_dump_reason =
    "the log has no thread dump. `evtool record` writes one at SIGTERM and at the end of "
    "--duration.";

// `all_frames` keeps the runtime's update, catch and apply frames.
model::Report dump_report(query::Log& log, bool all_frames);

std::string describe_deadlock(const std::vector<const LoggedThread*>& cycle);

}  // namespace evtool::analysis
