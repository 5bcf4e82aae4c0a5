#include "record/process/process_tree.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <limits>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace evtool::record {

ProcessTree::ProcessTree(Context& context, pid_t root, std::optional<TreeWatch> watch)
    : context_(context), root_(root), watch_(std::move(watch)) {
  const auto& command = context.options.command;
  processes_[root] = std::make_unique<RecordedProcess>(
      context, command.empty() ? Identity{root}
                               : Identity{root, getpid(), std::string(base_name(command[0]))});
  if (context.options.pid) processes_[root]->read_from_proc();
}

RecordedProcess& ProcessTree::root() { return *processes_.at(root_); }

RecordedProcess& ProcessTree::replace(pid_t pid, std::unique_ptr<RecordedProcess> process,
                                      u64 time_ns) {
  std::unique_ptr<RecordedProcess>& slot = processes_[pid];
  if (slot && slot->has_begun()) {
    if (!context_.log.started()) context_.log.start(context_.began_ns);
    slot->end(time_ns, std::nullopt);
  }
  return *(slot = std::move(process));
}

void ProcessTree::end(pid_t pid, u64 time_ns) {
  if (pid == root_) return;  // It is ended with its status.
  processes_.at(pid)->end(time_ns, std::nullopt);
  processes_.erase(pid);
}

void ProcessTree::apply(const TreeRecord& record) {
  using What = TreeRecord::What;
  const auto found = processes_.find(record.what == What::fork ? record.other : record.pid);
  RecordedProcess* process = found != processes_.end() ? found->second.get() : nullptr;
  if (record.what == What::exec) {
    const pid_t parent = process != nullptr ? process->identity().parent : 0;
    replace(record.pid,
            std::make_unique<RecordedProcess>(context_,
                                              Identity{record.pid, parent, record.region.path}),
            record.time_ns);
    return;
  }
  if (process == nullptr) return;
  switch (record.what) {
    case What::sample:
    case What::kernel_sample:
      process->add_perf_sample({.time_ns = record.time_ns,
                                .ip = record.ip,
                                .os_thread = static_cast<u32>(record.other),
                                .activity = record.what == What::sample ? rts::Activity::unknown
                                                                        : rts::Activity::kernel});
      break;
    case What::map:
      process->map(record.region);
      break;
    case What::fork:
      has_forked_ = true;
      replace(record.pid, std::make_unique<RecordedProcess>(*process, record.pid), record.time_ns);
      break;
    case What::new_thread:
      ++process->threads;
      break;
    case What::thread_exit:
      if (--process->threads == 0) end(record.pid, record.time_ns);
      break;
    case What::exec:
      break;
  }
}

// A record of one CPU may depend on one of another, so none is used before all have been read.
void ProcessTree::catch_up() {
  if (!watch_) return;
  const u64 complete_ns = now_ns();
  watch_->collect();
  if (!context_.log.started()) return;
  for (const TreeRecord& record : watch_->take_until(complete_ns)) apply(record);
  if (const u64 lost = watch_->take_lost()) {
    context_.log.write(complete_ns, 0, Loss{lost, 0, 0});
    context_.log.result.totals.samples_lost += lost;
  }
  update_kernel_sampling();
}

// A lone process that samples itself need not pay for a second timer.
void ProcessTree::update_kernel_sampling() {
  if (watch_)
    watch_->set_sampling(context_.sampling.on && (has_forked_ || !root().samples_itself()));
}

agent::Reply ProcessTree::handle(const agent::Request& request, Fd& passed) {
  using agent::RequestKind;
  // With the first runtime's time 0 as the log's, a lone program's events pass through unchanged.
  if (!context_.log.started() && (request.origin_ns != 0 || request.pid != root_)) {
    context_.log.start(request.pid == root_ ? request.origin_ns : context_.began_ns);
  }
  catch_up();
  const auto found = processes_.find(request.pid);
  RecordedProcess* process = found != processes_.end() ? found->second.get() : nullptr;
  if (request.kind == RequestKind::describe_runtime) {
    if (process == nullptr) return {};
    saw_runtime_ = true;
    const agent::Reply reply = process->describe_runtime(request);
    saw_logging_compiler_ = saw_logging_compiler_ ||
                            (reply.capture_log && names_program("ghc", process->identity().name()));
    return reply;
  }
  saw_runtime_ = saw_runtime_ || request.origin_ns != 0;
  if (process == nullptr || process->has_agent() || !watch_) {
    const auto parent = processes_.find(request.parent);
    const bool is_copy =
        request.kind == RequestKind::attach_after_fork && parent != processes_.end();
    process = &replace(request.pid,
                       is_copy ? std::make_unique<RecordedProcess>(*parent->second, request.pid)
                               : std::make_unique<RecordedProcess>(
                                     context_, Identity{request.pid, request.parent}),
                       now_ns());
    if (watch_) process->threads = std::numeric_limits<int>::max() / 2;  // Their number is unknown.
  }
  try {
    return process->attach(passed);
  } catch (const Error& error) {
    context_.log.note(fmt::format("no stacks, GC hook or RTS events for {}: {}",
                                  process->identity().name(), error.what()));
    return {};
  }
}

void ProcessTree::apply_sampling() {
  for (const auto& [pid, process] : processes_) process->apply_sampling();
  update_kernel_sampling();
}

void ProcessTree::read(RtsStream::Reach reach) {
  catch_up();
  if (!context_.log.started()) return;
  for (const auto& [pid, process] : processes_) process->read(reach);
}

void ProcessTree::tidy() {
  std::vector<pid_t> gone;
  for (const auto& [pid, process] : processes_) {
    if (kill(pid, 0) != 0 && errno == ESRCH) gone.push_back(pid);
  }
  // Perf has by now told of those that it knew.
  read(RtsStream::Reach::buffered);
  if (!context_.log.started()) return;
  for (const pid_t pid : gone) {
    if (processes_.contains(pid)) end(pid, now_ns());
  }
  for (const auto& [pid, process] : processes_) process->samples().release_stale(now_ns());
}

void ProcessTree::drain() {
  if (!context_.log.started()) context_.log.start(context_.began_ns);
  tidy();
  for (const auto& [pid, process] : processes_) process->samples().release_all();
  announce_all();
}

void ProcessTree::announce_all() {
  for (const auto& [pid, process] : processes_) {
    if (process->is_wanted() &&
        (pid == root_ || (process->identity().runtime && process->has_agent())))
      process->log().announce();
  }
}

void ProcessTree::end_root(std::optional<int> status) { root().end(now_ns(), status); }

}  // namespace evtool::record
