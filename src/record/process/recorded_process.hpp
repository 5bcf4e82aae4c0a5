// One program image in the recorded tree: a process from its fork or exec to its next exec or exit.
// It owns the parts that carry the image's samples and events to the log, and connects them.
#pragma once

#include "record/outside/outside_link.hpp"
#include "record/outside/wall_sampler.hpp"
#include "record/process/agent_link.hpp"
#include "record/process/cpu_account.hpp"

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
  [[nodiscard]] ProcessFigures figures() const;
  ProcessLog& log() { return out_.log; }
  OsThreads& threads() { return threads_; }
  SampleClassifier& samples() { return out_.samples; }
  RtsEventWriter& rts_events() { return out_.rts_events; }

  // The time of its exec, or 0.
  [[nodiscard]] u64 began_ns() const { return began_ns_; }
  void set_began(u64 time_ns) { began_ns_ = time_ns; }
  void map(const target::Region& region);
  void read_from_proc();
  void set_runtime(const symbols::RuntimeInfo& runtime) { identity_.runtime = runtime; }
  void add_perf_sample(const RawSample& sample);

  // Takes the channel, unless the process is not wanted.
  void attach(std::unique_ptr<ChannelReader> reader);
  [[nodiscard]] std::optional<agent::Request> request() const;
  void answer(const agent::Request& request);

  // Traces it if it is a Haskell program that can have no agent. `early` has traced it since before
  // its exec, or is null. Call it until it `is_outside_decided`.
  void consider_outside(std::unique_ptr<OutsideSampler> early);
  [[nodiscard]] bool is_outside_decided() const { return is_outside_decided_; }
  OutsideLink* outside() { return outside_ ? &*outside_ : nullptr; }
  // Writes its threads into the log, or notes why not.
  void dump(std::string_view reason);
  // It is taken at the next collection, or as soon as the process is found idle.
  void request_snapshot();
  [[nodiscard]] bool is_snapshot_pending();
  [[nodiscard]] bool is_snapshot_under_way() { return heap_ && heap_->is_working(); }
  void finish_snapshots() {
    if (heap_) heap_->finish();
  }
  // Leaves no samples waiting.
  void release_samples();
  // For when the log is finished.
  void stop_watching();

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
    return out_.samples.count() * context_.sampling.event.period;
  }
  [[nodiscard]] bool is_of_unknown_thread(const RawSample& sample) const;
  void open_account(std::optional<u64> cpu_ns);
  void finish(u64 time_ns);
  void start_wall_sampler();
  HeapLink* start_heap_link();
  agent::SnapshotOrders* snapshot_orders();
  void read_snapshots();
  void add_time_after_exit(u64 time_ns, agent::ThreadClock at_exit);

  Context& context_;
  Identity identity_;
  target::AddressSpace space_;
  OsThreads threads_{identity_.pid};
  ProcessWriters out_{context_.log, identity_, space_, context_.options.wall_frequency.has_value()};
  std::optional<AgentLink> agent_;
  std::optional<OutsideLink> outside_;
  std::optional<WallSampler> wall_;
  // After the agent's link, so that it lets go of its clones while their channel is there.
  std::optional<HeapLink> heap_;
  u64 snapshot_requested_ns_ = 0;
  u64 began_ns_ = 0;
  u64 forked_ns_ = 0;
  bool is_outside_decided_ = false;
  // From perf's ring. They wait until the agent has said which threads it samples itself.
  std::vector<RawSample> doubtful_samples_;
  CpuAccount account_;
  std::optional<u64> cpu_clock_ns_;
  u64 kernel_clock_ns_ = 0;
};

}  // namespace evtool::record
