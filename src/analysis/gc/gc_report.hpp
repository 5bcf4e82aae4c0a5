// Is GC my problem, and what do I change?
#pragma once

#include "model/interval.hpp"
#include "query/log.hpp"

namespace evtool {

struct GcOptions {
  bool list_collections = false;
  std::size_t steps = sparkline_steps;
};

Report gc_report(Log& log, const GcOptions& options);

}  // namespace evtool
