// One program image in the recorded tree: a process from its fork or exec to its next exec or exit.
#pragma once

#include "record/launch/rts_flags.hpp"
#include "record/link/rts_stream.hpp"
#include "record/perf/perf_event.hpp"
#include "record/process/sample_classifier.hpp"

namespace evtool {

struct SamplingPlan {
  SampledEvent event;
  bool use_timers = false;
  bool on = false;  // Switched on, and a log is being written.
};

// What all tracees share. It must outlive them.
struct Tree {
  const RecordOptions& options;
  LogSeries& log;
  SamplingPlan sampling;
  u64 began_ns = 0;
  MappedFiles files = {};
};

class Tracee final : public RtsStream::Listener {
 public:
  Tracee(Tree& tree, pid_t pid, pid_t parent, std::string name);
  // A forked child.
  Tracee(const Tracee& parent, pid_t pid);
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;

  [[nodiscard]] pid_t parent() const { return parent_; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_wanted() const;
  // False for the placeholder of a command that has not yet been seen to run.
  [[nodiscard]] bool has_begun() const { return !executable_.empty(); }
  [[nodiscard]] bool is_attached() const { return reader_ != nullptr; }
  [[nodiscard]] bool samples_itself() const { return samples_itself_; }
  [[nodiscard]] const std::optional<RuntimeInfo>& runtime() const { return runtime_; }

  void map(const Region& region);
  void read_from_proc();
  void add_sample(const RawSample& sample);

  // The agent's two requests. The first also yields the memory to pass.
  agent::Reply attach(Fd& memory);
  agent::Reply describe(const agent::Request& request);
  void set_runtime(const RuntimeInfo& runtime) { runtime_ = runtime; }
  void set_rts_origin(u64 origin_ns) { rts_origin_ns_ = origin_ns; }

  void apply_sampling();
  void read(RtsStream::Reach reach);
  void release_samples(std::optional<u64> stale_at_ns);
  // Writes the process and its definitions into the open file, once. Returns its number.
  u32 announce();
  // `status` is as from wait, if known.
  void end(u64 time_ns, std::optional<int> status);

  void on_rts_header(const Header& header) override;
  void on_rts_event(const RawEvent& event) override;
  std::size_t take_rts_events(const EventLayout& layout, std::string_view bytes, u16 cap) override;

  int threads = 1;

 private:
  [[nodiscard]] agent::Reply sampling_reply() const;
  void on_record(agent::RecordKind kind, std::span<const u64> words);
  void on_collection(const agent::CollectionRecord& record);
  void remember(const RawEvent& event);
  void keep_provenance(const RawEvent& event);
  void write_rts_event(const RawEvent& event);
  void declare_rts_events();
  void report_loss();

  Tree& tree_;
  pid_t pid_;
  pid_t parent_;
  std::string name_;
  std::string executable_;
  AddressSpace space_;
  SampleFeed samples_;
  std::optional<RuntimeInfo> runtime_;
  u32 number_ = 0;
  u32 announced_edition_ = 0;

  std::unique_ptr<ChannelReader> reader_;
  std::map<u32, Fd> thread_events_;
  bool samples_itself_ = false;
  u64 attached_ns_ = 0;

  RtsStream stream_;
  u64 rts_origin_ns_ = 0;
  u64 unwritable_bytes_ = 0;
  bool file_has_own_sizes_ = false;  // No other runtime declared an event first and differently.
  // What a later file needs in order to stand alone.
  Header rts_header_;
  Spool definitions_;
  std::map<u32, std::string> labels_;
};

}  // namespace evtool
