#include "record/process/process_tree.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "agent/loadable.hpp"
#include "base/clock.hpp"
#include "record/launch/rts_flags.hpp"
#include "target/proc.hpp"

namespace evtool::record {

namespace {

bool runs_static_program(pid_t pid) {
  const Fd program(open(fmt::format("/proc/{}/exe", pid).c_str(), O_RDONLY | O_CLOEXEC));
  return program && agent::is_static_program(program.get());
}

}  // namespace

ProcessTree::ProcessTree(Context& context, pid_t root, std::optional<TreeWatch> watch)
    : context_(context), root_(root), watch_(std::move(watch)) {
  const auto& command = context.options.command;
  processes_[root] = std::make_unique<RecordedProcess>(
      context, command.empty() ? Identity{root}
                               : Identity{root, getpid(), std::string(base_name(command[0]))});
  if (context.options.pid) processes_[root]->read_from_proc();
}

RecordedProcess* ProcessTree::find(pid_t pid) {
  const auto found = processes_.find(pid);
  return found != processes_.end() ? found->second.get() : nullptr;
}

RecordedProcess& ProcessTree::replace(pid_t pid, std::unique_ptr<RecordedProcess> process,
                                      u64 time_ns) {
  std::unique_ptr<RecordedProcess>& slot = processes_[pid];
  if (slot && slot->has_begun()) {
    context_.log.start_once(context_.began_ns);
    slot->end(time_ns, std::nullopt);
    release(std::move(slot));
  }
  slot = std::move(process);
  return *slot;
}

void ProcessTree::release(std::unique_ptr<RecordedProcess> ended) {
  ended_.push_back(std::move(ended));
  finish_ended(false);
}

void ProcessTree::finish_ended(bool waits) {
  std::erase_if(ended_, [&](const std::unique_ptr<RecordedProcess>& process) {
    if (!waits && process->is_snapshot_under_way()) return false;
    process->finish_snapshots();
    return true;
  });
}

void ProcessTree::end(pid_t pid, u64 time_ns) {
  if (pid == root_) return;  // It is ended with its status.
  processes_.at(pid)->read_cpu_clock();
  processes_.at(pid)->end(time_ns, std::nullopt);
  release(std::move(processes_.extract(pid).mapped()));
}

void ProcessTree::apply(const TreeRecord& record) {
  using What = TreeRecord::What;
  RecordedProcess* process = find(record.what == What::fork ? record.other : record.pid);
  if (record.what == What::exec) {
    const pid_t parent = process != nullptr ? process->identity().parent : 0;
    replace(record.pid,
            std::make_unique<RecordedProcess>(
                context_, Identity{record.pid, parent, record.region.path},
                process != nullptr ? process->least_cpu_ns() : std::nullopt),
            record.time_ns)
        .set_began(record.time_ns);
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
      if (const auto early = early_samplers_.find(record.pid);
          early != early_samplers_.end() && process->began_ns() > early->second.first) {
        process->consider_outside(std::move(early->second.second));
        early_samplers_.erase(early);
      }
      break;
    case What::fork:
      has_forked_ = true;
      replace(record.pid, std::make_unique<RecordedProcess>(*process, record.pid), record.time_ns);
      break;
    case What::new_thread:
      process->threads().add(record.other, record.time_ns);
      break;
    case What::thread_exit:
      process->threads().remove(record.other);
      if (!has_missed_changes_ && process->threads().count() == 0) end(record.pid, record.time_ns);
      break;
    case What::attach: {
      const std::string path = fmt::format("/proc/{}/fd/{}", record.pid, record.other);
      // The name is the program's to choose, and opening a device or a pipe could have effects.
      if (!target::is_memory_file(path)) break;
      if (const Fd memory{open(path.c_str(), O_RDWR | O_CLOEXEC)}) attach_now(record.pid, memory);
      break;
    }
    case What::snapshot:
      if (!process->has_agent() && record.pid != root_) processes_.erase(record.pid);
      break;
    case What::throttle:
      if (process->is_wanted()) process->log().write_throttles(record.time_ns, 1);
      break;
    case What::exec:
      break;
  }
}

// A record of one CPU may depend on one of another, so none is used before all have been read.
bool ProcessTree::catch_up() {
  if (!watch_) return false;
  const u64 complete_ns = now_ns();
  watch_->collect();
  const auto needs_recorder = [](const TreeRecord& record) {
    return record.what == TreeRecord::What::attach ||
           (record.what == TreeRecord::What::exec && runs_static_program(record.pid));
  };
  if (!context_.log.started() && std::ranges::any_of(watch_->pending(), needs_recorder))
    context_.log.start_once(context_.began_ns);
  if (const u64 lost = watch_->take_lost_changes()) {
    has_missed_changes_ = true;
    context_.log.start_once(context_.began_ns);
    context_.log.warn("evtool fell behind and missed the start of some processes or libraries");
    context_.log.write_loss(complete_ns, lost);
  }
  if (!context_.log.started()) return false;
  bool is_starting = false;
  for (const TreeRecord& record : watch_->take_until(complete_ns)) {
    is_starting = is_starting || record.what == TreeRecord::What::attach ||
                  record.what == TreeRecord::What::new_thread;
    apply(record);
  }
  if (const u64 lost = watch_->take_lost_samples()) context_.log.write_loss(complete_ns, lost);
  return is_starting || watch_->has_pending(TreeRecord::What::attach);
}

// A lone process that samples itself need not pay for a second timer.
void ProcessTree::update_perf_sampling() {
  if (!watch_) return;
  const RecordedProcess* root = find(root_);
  watch_->set_sampling(context_.sampling.on &&
                       (has_forked_ || root == nullptr || root->needs_perf_samples(now_ns())));
}

bool ProcessTree::admits(const Peer& peer) {
  if (peer.pid == root_) return true;
  context_.log.start_once(context_.began_ns);
  catch_up();
  for (pid_t pid = peer.pid; pid > 1; pid = target::parent_of(pid)) {
    if (processes_.contains(pid)) return true;
  }
  // An orphan has no line to the command. Where perf cannot vouch for it, its key must.
  return (!watch_ || has_missed_changes_) && peer.user == geteuid();
}

void ProcessTree::attach(pid_t pid, const Fd& memory) {
  // With the first runtime's time 0 as the log's, a lone program's events pass through unchanged.
  agent::Request request;
  if (!context_.log.started() &&
      read_at(memory.get(), {reinterpret_cast<char*>(&request), sizeof request},
              offsetof(agent::Channel, request), "an agent's request") == sizeof request &&
      request.origin_ns != 0) {
    context_.log.start_once(request.origin_ns - static_cast<u64>(target::clock_lead_of(pid)));
  }
  catch_up();
  attach_now(pid, memory);
}

void ProcessTree::attach_now(pid_t pid, const Fd& memory) {
  std::unique_ptr<ChannelReader> reader;
  try {
    reader = std::make_unique<ChannelReader>(memory, channels_, target::clock_lead_of(pid));
  } catch (const Error& error) {
    context_.log.note(fmt::format("no stacks, collections or RTS events for {}: {}",
                                  target::name_of(pid), error.what()));
    return;
  }
  const auto request = reader->request();
  if (!request || request->version != agent::protocol_version ||
      request->key != context_.address.agent_key)
    return;
  context_.saw_runtime = context_.saw_runtime || request->runtime_address != 0;
  RecordedProcess* process = find(pid);
  if (process == nullptr || process->has_agent() || !watch_) {
    const pid_t parent_pid = target::parent_of(pid);
    const RecordedProcess* parent = request->is_fork ? find(parent_pid) : nullptr;
    process = &replace(pid,
                       parent != nullptr
                           ? std::make_unique<RecordedProcess>(*parent, pid)
                           : std::make_unique<RecordedProcess>(context_, Identity{pid, parent_pid}),
                       now_ns());
  }
  process->attach(std::move(reader));
  answer(*process);
}

void ProcessTree::answer(RecordedProcess& process) {
  const auto request = process.request();
  if (!request) return;
  if (request->runtime_address != 0) {
    context_.saw_runtime = true;
    context_.log.start_once(request->origin_ns);
  }
  process.answer(*request);
  const auto& runtime = process.identity().runtime;
  saw_logging_compiler_ =
      saw_logging_compiler_ ||
      (runtime && runtime->can_log && context_.options.rts_events != WantedEvents::none &&
       names_program("ghc", process.identity().name()) &&
       !runs_interpreter(target::arguments_of(process.identity().pid)));
}

void ProcessTree::expect_static_program(pid_t pid) {
  if (!watch_ || !context_.options.stacks || context_.log.file() == nullptr) return;
  context_.log.start_once(context_.began_ns);
  catch_up();
  try {
    early_samplers_.erase(pid);
    early_samplers_[pid] = {now_ns(), std::make_unique<OutsideSampler>(
                                          pid, OutsideSampler::Moment::before_exec, context_)};
  } catch (const Error&) {
    return;  // It is tried again after the exec, and the cause is noted then.
  }
}

void ProcessTree::dump_all(std::string_view reason) {
  context_.log.start_once(context_.began_ns);
  read(RtsStream::Reach::flushed);
  for (RecordedProcess* process : running()) process->dump(reason);
}

bool ProcessTree::take_snapshots(u64 patience_ns) {
  context_.log.start_once(context_.began_ns);
  read(RtsStream::Reach::flushed);
  for (RecordedProcess* process : running()) process->request_snapshot();
  const auto is_pending = [&] {
    return std::ranges::any_of(running(), &RecordedProcess::is_snapshot_pending);
  };
  for (const u64 deadline_ns = now_ns() + patience_ns; is_pending() && now_ns() < deadline_ns;
       usleep(1000))
    read(RtsStream::Reach::flushed);
  read(RtsStream::Reach::flushed);
  // The rings must be emptied meanwhile, or samples would be lost.
  for (; std::ranges::any_of(running(), &RecordedProcess::is_snapshot_under_way); usleep(5000))
    read(RtsStream::Reach::flushed);
  read(RtsStream::Reach::flushed);
  return !is_pending();
}

bool ProcessTree::is_root_traced() {
  RecordedProcess* root = find(root_);
  return early_samplers_.contains(root_) ||
         (root != nullptr && root->outside() != nullptr && root->outside()->is_tracing());
}

bool ProcessTree::is_root_stopped_under_tracer() {
  RecordedProcess* root = find(root_);
  return root != nullptr && root->outside() != nullptr && root->outside()->sees_stop();
}

void ProcessTree::stop_tracing() {
  early_samplers_.clear();
  for (const auto& [pid, process] : processes_) {
    if (OutsideLink* link = process->outside()) link->leave();
  }
}

void ProcessTree::resume_tracing() {
  for (const auto& [pid, process] : processes_) {
    if (OutsideLink* link = process->outside()) link->come_back();
  }
}

void ProcessTree::stop_watching() {
  early_samplers_.clear();
  for (const auto& [pid, process] : processes_) process->stop_watching();
  finish_ended(true);
}

void ProcessTree::apply_sampling() {
  for (const auto& [pid, process] : processes_) process->apply_sampling();
  update_perf_sampling();
}

bool ProcessTree::read(RtsStream::Reach reach) {
  bool is_busy = catch_up();
  finish_ended(false);
  for (const auto& [pid, process] : processes_) {
    answer(*process);
    if (watch_ && context_.log.started() && !process->is_outside_decided())
      process->consider_outside(nullptr);
    if (context_.log.started()) is_busy = process->read(reach) || is_busy;
  }
  if (context_.log.started()) update_perf_sampling();
  return is_busy;
}

void ProcessTree::tidy(bool closes_accounts) {
  context_.log.start_once(context_.began_ns);
  // An exec that has happened must be known before its process's clock is read.
  catch_up();
  // Their exec has failed.
  std::erase_if(early_samplers_,
                [](const auto& entry) { return now_ns() - entry.second.first > 10 * second_ns; });
  std::vector<pid_t> gone;
  for (const auto& [pid, process] : processes_) {
    process->read_cpu_clock();
    if (kill(pid, 0) != 0 && errno == ESRCH) gone.push_back(pid);
  }
  // Perf has by now told of those that it knew.
  read(RtsStream::Reach::buffered);
  for (const pid_t pid : gone) {
    if (processes_.contains(pid)) end(pid, now_ns());
  }
  for (const auto& [pid, process] : processes_) {
    process->samples().release_stale(now_ns());
    process->compare_cpu_time(now_ns(), closes_accounts);
  }
}

void ProcessTree::drain(bool closes_accounts) {
  tidy(closes_accounts);
  for (const auto& [pid, process] : processes_) process->release_samples();
  announce_all();
}

void ProcessTree::announce_all() {
  for (const auto& [pid, process] : processes_) {
    if (process->is_wanted() &&
        (pid == root_ || (process->identity().runtime && process->has_agent())))
      process->log().announce();
  }
}

void ProcessTree::forget_unused_files() {
  std::set<const target::MappedFile*> used;
  for (const auto& [pid, process] : processes_) {
    for (const target::MappedFile* file : process->space().files()) used.insert(file);
  }
  for (const auto& process : ended_) {
    for (const target::MappedFile* file : process->space().files()) used.insert(file);
  }
  for (auto& [key, contents] : context_.files)
    contents.remove_if([&](const target::MappedFile& file) { return !used.contains(&file); });
  std::erase_if(context_.files, [](const auto& entry) { return entry.second.empty(); });
}

void ProcessTree::end_root(std::optional<int> status) {
  root().end(now_ns(), status);
  release(std::move(processes_.extract(root_).mapped()));
  root_ = 0;
}

std::vector<RecordedProcess*> ProcessTree::running() {
  std::vector<RecordedProcess*> found;
  for (const auto& [pid, process] : processes_) {
    if (process->is_wanted() && !target::has_ended(pid)) found.push_back(process.get());
  }
  return found;
}

}  // namespace evtool::record
