// The recorder's side of one process's agent. It passes on what the agent sends, and keeps the perf
// events that signal the process's threads.
#pragma once

#include "record/context.hpp"
#include "record/process/rts_event_writer.hpp"
#include "record/process/sample_classifier.hpp"

namespace evtool::record {

class AgentLink {
 public:
  // All must outlive this. Throws Error if no memory can be shared.
  AgentLink(Context& context, ProcessLog& log, SampleClassifier& samples, RtsEventWriter& events);

  [[nodiscard]] bool takes_samples() const { return takes_samples_; }
  [[nodiscard]] u64 attached_ns() const { return attached_ns_; }
  Fd take_memory() { return reader_.take_descriptor(); }

  // The replies to the agent's two requests. The second needs the process's runtime to be known.
  [[nodiscard]] agent::Reply sampling_reply() const;
  agent::Reply runtime_reply(const agent::Request& request);

  void apply_sampling();
  void read(RtsStream::Reach reach);

 private:
  void on_record(agent::RecordKind kind, std::span<const u64> words);
  void on_sample(const agent::SampleRecord& record, std::span<const u64> stack);
  void on_collection(const agent::CollectionRecord& record);
  void on_thread_started(u32 thread);
  void report_loss();

  Context& context_;
  ProcessLog& log_;
  SampleClassifier& samples_;
  RtsEventWriter& events_;
  ChannelReader reader_;
  RtsStream stream_;
  std::map<u32, Fd> thread_events_;
  bool takes_samples_;
  u64 attached_ns_;
};

}  // namespace evtool::record
