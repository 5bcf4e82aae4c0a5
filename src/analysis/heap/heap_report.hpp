// What fills the heap?
#pragma once

#include "analysis/heap/heap_options.hpp"
#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

model::Report heap_report(query::Log& log, const HeapOptions& options);

}  // namespace evtool::analysis
