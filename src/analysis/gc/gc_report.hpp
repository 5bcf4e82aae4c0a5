// Is GC my problem, and what do I change?
#pragma once

#include "model/interval.hpp"
#include "query/log.hpp"

namespace evtool::analysis {

class Evidence;

struct GcOptions {
  bool list_collections = false;
  std::size_t steps = model::sparkline_steps;
};

model::Report gc_report(query::Log& log, const GcOptions& options);
model::Report gc_report(Evidence& evidence, bool lists_collections);

}  // namespace evtool::analysis
