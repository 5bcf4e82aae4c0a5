// What the parts of one recording share. It must outlive them.
#pragma once

#include "agent/protocol.hpp"
#include "record/files/log_series.hpp"
#include "record/perf/perf_event.hpp"

namespace evtool::record {

struct SamplingPlan {
  SampledEvent event;
  bool use_timers = false;
  bool on = false;          // It is switched on, and a log is being written.
  u64 interim_tick_ns = 0;  // Of the timers that sample new threads; 0 if there are none.
};

struct Context {
  const RecordOptions& options;
  LogSeries& log;
  SamplingPlan sampling = {};
  u64 began_ns = 0;
  target::MappedFiles files = {};
  agent::Address address = {};
  std::string agent_path = {};  // As the processes load it.
  bool saw_runtime = false;
  u64 handler_ns = 0;  // What the agents have spent on samples since it was last written.
};

}  // namespace evtool::record
