// The live processes of a recording, kept up to date from perf's records and the agents' requests.
#pragma once

#include "base/socket.hpp"
#include "record/perf/tree_watch.hpp"
#include "record/process/recorded_process.hpp"

namespace evtool::record {

class ProcessTree {
 public:
  // `watch` is empty where perf_event is refused.
  ProcessTree(Context& context, pid_t root, std::optional<TreeWatch> watch);

  // Only until `end_root`.
  RecordedProcess& root() { return *processes_.at(root_); }
  [[nodiscard]] bool saw_logging_compiler() const { return saw_logging_compiler_; }
  // They become readable when a process of the tree starts, ends or wants an answer.
  [[nodiscard]] std::vector<int> descriptors() const {
    return watch_ ? watch_->descriptors() : std::vector<int>{};
  }

  // Whether a caller may be one of the recording's own processes.
  bool admits(const Peer& peer);
  void attach(pid_t pid, const Fd& memory);
  // Call it just before the process becomes a static Haskell program, to trace that from its start.
  void expect_static_program(pid_t pid);
  void apply(const TreeRecord& record);
  void apply_sampling();

  void dump_all(std::string_view reason);
  // Returns false if a process neither collected nor was idle in that time.
  bool take_snapshots(u64 patience_ns);
  [[nodiscard]] bool is_root_traced();
  // Whether job control has stopped the root while it is traced. Its parent is not told of that.
  [[nodiscard]] bool is_root_stopped_under_tracer();
  // A traced process would stop at its next sample while the recorder is stopped.
  void stop_tracing();
  void resume_tracing();
  // For when the log is finished.
  void stop_watching();

  // Moves what has arrived into the log. Before the log has a time 0, it only gathers. Returns
  // whether more is likely to come soon.
  bool read(RtsStream::Reach reach);
  // Also ends the processes that have gone unannounced, and compares CPU times.
  void tidy(bool closes_accounts = false);
  // Leaves nothing waiting that belongs in the open file.
  void drain(bool closes_accounts);
  void announce_all();
  // Closes the binaries that no live process has mapped. Call it between two files.
  void forget_unused_files();
  // `status` is as from wait, if it is known.
  void end_root(std::optional<int> status);
  // The wanted processes that have not ended.
  std::vector<RecordedProcess*> running();

 private:
  bool catch_up();
  void attach_now(pid_t pid, const Fd& memory);
  void answer(RecordedProcess& process);
  RecordedProcess* find(pid_t pid);
  RecordedProcess& replace(pid_t pid, std::unique_ptr<RecordedProcess> process, u64 time_ns);
  void end(pid_t pid, u64 time_ns);
  void release(std::unique_ptr<RecordedProcess> ended);
  void finish_ended(bool waits);
  void update_perf_sampling();

  Context& context_;
  pid_t root_;
  std::optional<TreeWatch> watch_;
  RobustList channels_;
  std::map<pid_t, std::unique_ptr<RecordedProcess>> processes_;
  // Their snapshots are still being worked on. To wait for those would stall the other processes.
  std::list<std::unique_ptr<RecordedProcess>> ended_;
  // Those that wait for an exec, with the time at which they began to.
  std::map<pid_t, std::pair<u64, std::unique_ptr<OutsideSampler>>> early_samplers_;
  bool has_forked_ = false;
  bool has_missed_changes_ = false;  // perf dropped records of forks, execs or exits.
  bool saw_logging_compiler_ = false;
};

}  // namespace evtool::record
