// The live processes of a recording, kept up to date from perf's records and the agents' requests.
#pragma once

#include "record/perf/tree_watch.hpp"
#include "record/process/recorded_process.hpp"

namespace evtool::record {

class ProcessTree {
 public:
  // `watch` is empty where perf_event is refused.
  ProcessTree(Context& context, pid_t root, std::optional<TreeWatch> watch);

  RecordedProcess& root();
  [[nodiscard]] bool saw_runtime() const { return saw_runtime_; }
  [[nodiscard]] bool saw_logging_compiler() const { return saw_logging_compiler_; }

  agent::Reply handle(const agent::Request& request, Fd& passed);
  void apply(const TreeRecord& record);
  void apply_sampling();

  // Moves what has arrived into the log. Before the log has a time 0, it only gathers.
  void read(RtsStream::Reach reach);
  // Also ends the processes that have gone unannounced.
  void tidy();
  // Leaves nothing waiting that belongs in the open file.
  void drain();
  void announce_all();
  void end_root(std::optional<int> status);

 private:
  void catch_up();
  RecordedProcess& replace(pid_t pid, std::unique_ptr<RecordedProcess> process, u64 time_ns);
  void end(pid_t pid, u64 time_ns);
  void update_kernel_sampling();

  Context& context_;
  pid_t root_;
  std::optional<TreeWatch> watch_;
  std::map<pid_t, std::unique_ptr<RecordedProcess>> processes_;
  bool has_forked_ = false;
  bool saw_runtime_ = false;
  bool saw_logging_compiler_ = false;
};

}  // namespace evtool::record
