// One program image in the recorded tree: a process from its fork or exec to its next exec or exit.
// It owns the parts that carry the image's samples and events to the log, and connects them.
#pragma once

#include "record/process/agent_link.hpp"
#include "record/process/cpu_account.hpp"
#include "record/process/sample_writer.hpp"

namespace evtool::record {

class RecordedProcess {
 public:
  // `cpu_ns` is what its CPU clock showed as the image began. Without it, the clock is read now.
  RecordedProcess(Context& context, Identity identity, std::optional<u64> cpu_ns = std::nullopt);
  // A forked child.
  RecordedProcess(const RecordedProcess& parent, pid_t pid);
  RecordedProcess(const RecordedProcess&) = delete;
  RecordedProcess& operator=(const RecordedProcess&) = delete;

  [[nodiscard]] const Identity& identity() const { return identity_; }
  [[nodiscard]] const target::AddressSpace& space() const { return space_; }
  [[nodiscard]] bool is_wanted() const { return identity_.is_among(context_.options.only); }
  // False for the placeholder of a command that has not yet been seen to run.
  [[nodiscard]] bool has_begun() const { return !identity_.executable.empty(); }
  [[nodiscard]] bool has_agent() const { return agent_.has_value(); }
  // Whether it has a thread that no agent samples.
  [[nodiscard]] bool needs_perf_samples(u64 time_ns) const;
  [[nodiscard]] std::optional<u64> least_cpu_ns() const {
    return account_.least_clock_ns(sampled_ns());
  }
  ProcessLog& log() { return log_; }
  OsThreads& threads() { return threads_; }
  SampleClassifier& samples() { return classifier_; }
  RtsEventWriter& rts_events() { return rts_events_; }

  void map(const target::Region& region);
  void read_from_proc();
  void set_runtime(const symbols::RuntimeInfo& runtime) { identity_.runtime = runtime; }
  void add_perf_sample(const RawSample& sample);

  // Takes the channel, unless the process is not wanted.
  void attach(std::unique_ptr<ChannelReader> reader);
  [[nodiscard]] std::optional<agent::Request> request() const;
  void answer(const agent::Request& request);

  void apply_sampling();
  // Returns whether the agent is likely to need the recorder again soon.
  bool read(RtsStream::Reach reach);
  // The clock is read first, and compared with the samples once those up to then have been read.
  void read_cpu_clock();
  void compare_cpu_time(u64 time_ns, bool is_last);
  // `status` is as from wait, if it is known.
  void end(u64 time_ns, std::optional<int> status);
  // For a process that runs on after the recording has ended.
  void leave_running(u64 time_ns);

 private:
  [[nodiscard]] u64 sampled_ns() const {
    return classifier_.count() * context_.sampling.event.period;
  }
  [[nodiscard]] bool is_of_unknown_thread(const RawSample& sample) const;
  void open_account(std::optional<u64> cpu_ns);
  void finish(u64 time_ns);

  Context& context_;
  Identity identity_;
  target::AddressSpace space_;
  OsThreads threads_{identity_.pid};
  ProcessLog log_{context_.log, identity_};
  SampleWriter sample_writer_{log_, space_};
  SampleClassifier classifier_{sample_writer_};
  RtsEventWriter rts_events_{log_, space_};
  std::optional<AgentLink> agent_;
  // From perf's ring. They wait until the agent has said which threads it samples itself.
  std::vector<RawSample> doubtful_samples_;
  CpuAccount account_;
  std::optional<u64> cpu_clock_ns_;
};

}  // namespace evtool::record
