#include "record/perf/watchpoint.hpp"

#include <linux/hw_breakpoint.h>

namespace evtool::record {

Fd open_write_event(pid_t thread, std::uint64_t address, std::uint64_t size, int signal) {
  perf_event_attr attributes = sampling_attributes({"", PERF_TYPE_BREAKPOINT, 0, 1});
  attributes.sample_type = PERF_SAMPLE_TIME;
  attributes.bp_type = HW_BREAKPOINT_W;
  attributes.bp_addr = address;
  attributes.bp_len = size;
  Fd event = open_thread_event(attributes, thread);
  return event && (signal == 0 || signal_at_each_sample(event, thread, signal)) ? std::move(event)
                                                                                : Fd();
}

std::optional<Watchpoint> Watchpoint::open(pid_t thread, std::uint64_t address, std::uint64_t size,
                                           int signal) {
  Watchpoint made;
  made.event_ = open_write_event(thread, address, size, signal);
  if (!made.event_) return std::nullopt;
  try {
    made.ring_.emplace(made.event_, 1);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // It still signals, but gives no times.
  }
  switch_perf_event(made.event_, true);
  return made;
}

void Watchpoint::take_times(std::vector<std::uint64_t>& times) {
  if (!ring_) return;
  ring_->read([&](const perf_event_header& header, std::string_view body) {
    if (header.type == PERF_RECORD_SAMPLE) times.push_back(perf_field<std::uint64_t>(body, 0));
  });
}

}  // namespace evtool::record
