// The ways from one process into the log, which its agent and its tracer share.
#pragma once

#include "inspect/thread_dump.hpp"
#include "record/context.hpp"
#include "record/process/rts_event_writer.hpp"
#include "record/process/sample_classifier.hpp"
#include "record/process/sample_writer.hpp"

namespace evtool::record {

inline constexpr std::string_view terminated_reason = "SIGTERM";

class ProcessWriters final : private SampleSink {
 public:
  // All must outlive this. `keeps_places` is for wall-clock samples.
  ProcessWriters(LogSeries& series, const Identity& identity, target::AddressSpace& space,
                 bool keeps_places)
      : log(series, identity),
        rts_events(log, space),
        writer(log, space),
        keeps_places_(keeps_places) {}

  void write_collection(u64 end_ns, const GcDetails& details);
  void write_final_allocation(u64 bytes) { log.write(now_ns(), FinalAllocation{bytes}); }
  void write_wall_sample(u64 time_ns, const inspect::ThreadState& thread, u64 weight_ns);
  // Several ways lead to a dump at SIGTERM, so one that soon follows another is left out.
  [[nodiscard]] bool has_fresh_dump(std::string_view reason) const;
  void write_dump(const inspect::Dump& dump, std::string_view reason);

  ProcessLog log;
  RtsEventWriter rts_events;
  SampleWriter writer;
  SampleClassifier samples{*this};  // For CPU samples.
  ProcessFigures figures;

 private:
  void add(const RawSample& sample, std::span<const u64> stack) override;

  bool keeps_places_;
  // Each thread's last CPU sample, which stands in for the stack of a thread that is running.
  IntMap<std::pair<RawSample, std::vector<u64>>> last_places_;
  u64 terminated_ns_ = 0;
};

}  // namespace evtool::record
