// The recorder's side of a process that is sampled from outside. It passes on what the tracer
// finds.
#pragma once

#include "record/heap/heap_link.hpp"
#include "record/outside/outside_sampler.hpp"
#include "record/process/period_counter.hpp"
#include "record/process/process_writers.hpp"

namespace evtool::record {

class OutsideLink {
 public:
  // All must outlive this. `heap` is null unless snapshots are wanted.
  OutsideLink(std::unique_ptr<OutsideSampler> sampler, u64 attached_ns, Context& context,
              ProcessWriters& out, HeapLink* heap);

  // Whether the tracer took the samples at that time.
  [[nodiscard]] bool covers(u64 time_ns) const {
    return time_ns >= attached_ns_ && time_ns < left_ns_;
  }
  [[nodiscard]] bool is_tracing() const { return sampler_ && !sampler_->tracer().has_left(); }
  [[nodiscard]] bool sees_stop() const {
    return is_tracing() && sampler_->tracer().stop_signal() != 0;
  }
  // What the process's clocks showed as its last thread began to exit.
  [[nodiscard]] agent::ThreadClock exit_clock() const { return exit_clock_; }
  // Only while it is tracing.
  OutsideSampler& sampler() { return *sampler_; }

  void apply_sampling();
  void read();
  void leave();
  // Traces the process again after `leave`.
  void come_back();

 private:
  void on(const message::Sample& found);
  void on(const message::ThreadBegan& found);
  void on(const message::ThreadEnded& found);
  void on(const message::Collection& found);
  void on(const message::EarlierCollections& found);
  void on(const message::FinalAllocation& found) { out_.write_final_allocation(found.bytes); }
  void on(const message::LastDump& found);
  void on(const message::Throttles& found);
  void on(const message::Lack& found);
  void on(Snapshot& found) { heap_->add_copy(std::move(found)); }
  void skip_collections_to(u32 number);

  std::unique_ptr<OutsideSampler> sampler_;
  Context& context_;
  ProcessWriters& out_;
  HeapLink* heap_;
  PeriodCounter periods_;
  u64 attached_ns_;
  u64 left_ns_ = ~u64{0};
  std::optional<u32> last_collection_;
  agent::ThreadClock exit_clock_{};
  bool has_left_by_choice_ = false;
};

}  // namespace evtool::record
