// Writes a smaller log.
#pragma once

#include "query/event_criteria.hpp"
#include "query/log.hpp"
#include "query/scan_result.hpp"

namespace evtool::rewrite {

struct CutResult {
  query::ScanResult scanned;
  u64 written = 0;
};

// Keeps the chosen events and the definitions that they need.
CutResult cut_log(query::Log& log, const query::EventCriteria& criteria, ByteSink& sink);

}  // namespace evtool::rewrite
