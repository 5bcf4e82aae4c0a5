// What the parts of one recording share. It must outlive them.
#pragma once

#include "record/files/log_series.hpp"
#include "record/perf/perf_event.hpp"

namespace evtool::record {

struct SamplingPlan {
  SampledEvent event;
  bool use_timers = false;
  bool on = false;  // It is switched on, and a log is being written.
};

struct Context {
  const RecordOptions& options;
  LogSeries& log;
  SamplingPlan sampling = {};
  u64 began_ns = 0;
  target::MappedFiles files = {};
};

}  // namespace evtool::record
