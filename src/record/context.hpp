// What the parts of one recording share. It must outlive them.
#pragma once

#include "agent/protocol.hpp"
#include "base/clock.hpp"
#include "record/files/log_series.hpp"
#include "record/perf/perf_event.hpp"

namespace evtool::record {

struct SamplingPlan {
  [[nodiscard]] bool uses_perf_clock() const { return event.is_clock() && !use_timers; }
  // At higher rates a period is not much longer than a sample takes, and the kernel's time is
  // mostly spent on our own signals.
  [[nodiscard]] bool finds_kernel_time() const {
    return uses_perf_clock() && event.period >= second_ns / 10'000;
  }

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
  u64 last_exit_ns = 0;
  bool saw_runtime = false;
  u64 handler_ns = 0;  // What the agents have spent on samples since it was last written.
};

}  // namespace evtool::record
