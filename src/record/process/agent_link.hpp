// The recorder's side of one process's agent. It answers the agent's requests, passes on what the
// agent sends, and keeps the perf events that signal the process's threads.
#pragma once

#include "record/context.hpp"
#include "record/heap/heap_link.hpp"
#include "record/launch/rts_flags.hpp"
#include "record/perf/large_object_watch.hpp"
#include "record/perf/thread_events.hpp"
#include "record/process/allocation_weights.hpp"
#include "record/process/os_threads.hpp"
#include "record/process/period_counter.hpp"
#include "record/process/process_writers.hpp"

namespace evtool::record {

// Of the runtime that sent this request.
FlagSources flag_sources(const agent::Request& request, pid_t pid);

class AgentLink {
 public:
  // All must outlive this. `heap` is null unless snapshots are wanted.
  AgentLink(std::unique_ptr<ChannelReader> reader, Context& context, OsThreads& threads,
            ProcessWriters& out, HeapLink* heap);

  [[nodiscard]] const ChannelReader& reader() const { return *reader_; }
  [[nodiscard]] bool takes_samples() const { return takes_samples_; }
  [[nodiscard]] u64 attached_ns() const { return attached_ns_; }

  // If the request is from a runtime, the process's identity must have that runtime by now.
  void answer(const agent::Request& request);
  void apply_sampling();
  // Writes the samples of allocation that wait for their weights.
  void flush_allocations(bool is_last) { allocations_.flush(is_last); }
  // Returns whether the agent is likely to need the recorder again soon.
  bool read(RtsStream::Reach reach);

 private:
  void plan_runtime(const agent::Request& request, agent::Reply& reply);
  void on_record(agent::RecordKind kind, std::span<const u64> words);
  void on_sample(agent::RecordKind kind, const agent::SampleRecord& record,
                 std::span<const u64> stack);
  void on_collection(const agent::CollectionRecord& record);
  void on_thread(agent::RecordKind kind, const agent::ThreadRecord& record);
  void on_clone(const agent::CloneRecord& record);
  void open_event(u32 own_id, pid_t thread);
  void report_loss(RtsStream::Reach reach);

  std::unique_ptr<ChannelReader> reader_;
  Context& context_;
  OsThreads& threads_;
  ProcessWriters& out_;
  ProcessLog& log_ = out_.log;
  HeapLink* heap_;
  RtsStream stream_;
  PeriodCounter periods_;
  ThreadEvents thread_events_;
  AllocationWeights allocations_{out_.writer};
  LargeObjectWatch large_objects_{reader_->channel()};
  bool samples_allocation_ = false;
  bool takes_samples_;
  u64 attached_ns_;
  bool misses_events_ = false;
};

}  // namespace evtool::record
