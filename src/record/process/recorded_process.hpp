// One program image in the recorded tree: a process from its fork or exec to its next exec or exit.
// It owns the parts that carry the image's samples and events to the log, and connects them.
#pragma once

#include "record/process/agent_link.hpp"
#include "record/process/sample_writer.hpp"

namespace evtool::record {

class RecordedProcess {
 public:
  RecordedProcess(Context& context, Identity identity);
  // A forked child.
  RecordedProcess(const RecordedProcess& parent, pid_t pid);
  RecordedProcess(const RecordedProcess&) = delete;
  RecordedProcess& operator=(const RecordedProcess&) = delete;

  [[nodiscard]] const Identity& identity() const { return identity_; }
  [[nodiscard]] bool is_wanted() const { return identity_.is_among(context_.options.only); }
  // False for the placeholder of a command that has not yet been seen to run.
  [[nodiscard]] bool has_begun() const { return !identity_.executable.empty(); }
  [[nodiscard]] bool has_agent() const { return agent_.has_value(); }
  [[nodiscard]] bool samples_itself() const { return agent_ && agent_->takes_samples(); }
  ProcessLog& log() { return log_; }
  SampleClassifier& samples() { return classifier_; }
  RtsEventWriter& rts_events() { return rts_events_; }

  void map(const target::Region& region);
  void read_from_proc();
  void set_runtime(const symbols::RuntimeInfo& runtime) { identity_.runtime = runtime; }
  void add_perf_sample(const RawSample& sample);

  // The agent's two requests. The first also yields the memory to pass.
  agent::Reply attach(Fd& memory);
  agent::Reply describe_runtime(const agent::Request& request);

  void apply_sampling();
  void read(RtsStream::Reach reach);
  // `status` is as from wait, if it is known.
  void end(u64 time_ns, std::optional<int> status);

  int threads = 1;

 private:
  Context& context_;
  Identity identity_;
  target::AddressSpace space_;
  ProcessLog log_{context_.log, identity_};
  SampleWriter sample_writer_{log_, space_};
  SampleClassifier classifier_{sample_writer_};
  RtsEventWriter rts_events_{log_, space_};
  std::optional<AgentLink> agent_;
};

}  // namespace evtool::record
