#include "record/process/process_tree.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <limits>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace evtool {

ProcessTree::ProcessTree(Tree& tree, pid_t root, std::optional<TreeWatch> watch)
    : tree_(tree), root_(root), watch_(std::move(watch)) {
  const auto& command = tree.options.command;
  tracees_[root] =
      std::make_unique<Tracee>(tree, root, command.empty() ? 0 : getpid(),
                               command.empty() ? "" : std::string(base_name(command[0])));
  if (tree.options.pid) tracees_[root]->read_from_proc();
}

Tracee& ProcessTree::root() { return *tracees_.at(root_); }

Tracee& ProcessTree::replace(pid_t pid, std::unique_ptr<Tracee> tracee, u64 time_ns) {
  std::unique_ptr<Tracee>& slot = tracees_[pid];
  if (slot && slot->has_begun()) {
    if (!tree_.log.started()) tree_.log.start(tree_.began_ns);
    slot->end(time_ns, std::nullopt);
  }
  return *(slot = std::move(tracee));
}

void ProcessTree::end(pid_t pid, u64 time_ns) {
  if (pid == root_) return;  // It is ended with its status.
  tracees_.at(pid)->end(time_ns, std::nullopt);
  tracees_.erase(pid);
}

void ProcessTree::apply(const TreeRecord& record) {
  using What = TreeRecord::What;
  const auto found = tracees_.find(record.what == What::fork ? record.other : record.pid);
  Tracee* tracee = found != tracees_.end() ? found->second.get() : nullptr;
  if (record.what == What::exec) {
    replace(record.pid,
            std::make_unique<Tracee>(tree_, record.pid, tracee != nullptr ? tracee->parent() : 0,
                                     record.region.path),
            record.time_ns);
    return;
  }
  if (tracee == nullptr) return;
  switch (record.what) {
    case What::sample:
    case What::kernel_sample:
      tracee->add_sample(
          {.time_ns = record.time_ns,
           .ip = record.ip,
           .os_thread = static_cast<u32>(record.other),
           .activity = record.what == What::sample ? activity::unknown : activity::kernel});
      break;
    case What::map:
      tracee->map(record.region);
      break;
    case What::fork:
      has_forked_ = true;
      replace(record.pid, std::make_unique<Tracee>(*tracee, record.pid), record.time_ns);
      break;
    case What::new_thread:
      ++tracee->threads;
      break;
    case What::thread_exit:
      if (--tracee->threads == 0) end(record.pid, record.time_ns);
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
  if (!tree_.log.started()) return;
  for (const TreeRecord& record : watch_->take_until(complete_ns)) apply(record);
  if (const u64 lost = watch_->take_lost()) {
    tree_.log.write(complete_ns, 0, Loss{lost, 0, 0});
    tree_.log.result.totals.samples_lost += lost;
  }
  update_kernel_sampling();
}

// A lone process that samples itself need not pay for a second timer.
void ProcessTree::update_kernel_sampling() {
  if (watch_) watch_->set_sampling(tree_.sampling.on && (has_forked_ || !root().samples_itself()));
}

agent::Reply ProcessTree::handle(const agent::Request& request, Fd& passed) {
  using agent::RequestKind;
  // With the first runtime's time 0 as the log's, a lone program's events pass through unchanged.
  if (!tree_.log.started() && (request.origin_ns != 0 || request.pid != root_)) {
    tree_.log.start(request.pid == root_ ? request.origin_ns : tree_.began_ns);
  }
  catch_up();
  const auto found = tracees_.find(request.pid);
  Tracee* tracee = found != tracees_.end() ? found->second.get() : nullptr;
  if (request.kind == RequestKind::describe_runtime) {
    if (tracee == nullptr) return {};
    saw_runtime_ = true;
    const agent::Reply reply = tracee->describe(request);
    saw_logging_compiler_ =
        saw_logging_compiler_ || (reply.capture_log && names_program("ghc", tracee->name()));
    return reply;
  }
  saw_runtime_ = saw_runtime_ || request.origin_ns != 0;
  if (tracee == nullptr || tracee->is_attached() || !watch_) {
    const auto parent = tracees_.find(request.parent);
    const bool is_copy = request.kind == RequestKind::attach_after_fork && parent != tracees_.end();
    tracee = &replace(request.pid,
                      is_copy ? std::make_unique<Tracee>(*parent->second, request.pid)
                              : std::make_unique<Tracee>(tree_, request.pid, request.parent, ""),
                      now_ns());
    if (watch_) tracee->threads = std::numeric_limits<int>::max() / 2;  // Their number is unknown.
  }
  try {
    return tracee->attach(passed);
  } catch (const Error& error) {
    tree_.log.note(
        fmt::format("no stacks, GC hook or RTS events for {}: {}", tracee->name(), error.what()));
    return {};
  }
}

void ProcessTree::apply_sampling() {
  for (const auto& [pid, tracee] : tracees_) tracee->apply_sampling();
  update_kernel_sampling();
}

void ProcessTree::read(RtsStream::Reach reach) {
  catch_up();
  if (!tree_.log.started()) return;
  for (const auto& [pid, tracee] : tracees_) tracee->read(reach);
}

void ProcessTree::tidy() {
  std::vector<pid_t> gone;
  for (const auto& [pid, tracee] : tracees_) {
    if (kill(pid, 0) != 0 && errno == ESRCH) gone.push_back(pid);
  }
  // Perf has by now told of those that it knew.
  read(RtsStream::Reach::buffered);
  if (!tree_.log.started()) return;
  for (const pid_t pid : gone) {
    if (tracees_.contains(pid)) end(pid, now_ns());
  }
  for (const auto& [pid, tracee] : tracees_) tracee->release_samples(now_ns());
}

void ProcessTree::drain() {
  if (!tree_.log.started()) tree_.log.start(tree_.began_ns);
  tidy();
  for (const auto& [pid, tracee] : tracees_) tracee->release_samples(std::nullopt);
  announce_all();
}

void ProcessTree::announce_all() {
  for (const auto& [pid, tracee] : tracees_) {
    if (tracee->is_wanted() && (pid == root_ || (tracee->runtime() && tracee->is_attached())))
      tracee->announce();
  }
}

void ProcessTree::end_root(std::optional<int> status) { root().end(now_ns(), status); }

}  // namespace evtool
