#include "record/process/recorded_process.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/units.hpp"
#include "eventlog/unsampled.hpp"
#include "record/heap/heap_copy.hpp"
#include "record/process/missing_agent.hpp"
#include "record/process/response_files.hpp"
#include "target/proc.hpp"

namespace evtool::record {

RecordedProcess::RecordedProcess(Context& context, Identity identity, std::optional<u64> cpu_ns)
    : context_(context), identity_(std::move(identity)), space_(context.files, identity_.pid) {
  open_account(cpu_ns ? cpu_ns : target::cpu_time_of(identity_.pid));
}

RecordedProcess::RecordedProcess(const RecordedProcess& parent, pid_t pid)
    : context_(parent.context_),
      identity_(parent.identity_.forked_as(pid)),
      space_(parent.space_, pid),
      forked_ns_(now_ns()) {
  open_account(0);
}

void RecordedProcess::open_account(std::optional<u64> cpu_ns) {
  if (cpu_ns && context_.sampling.on && context_.sampling.event.is_clock())
    account_.open({*cpu_ns, sampled_ns()});
}

void RecordedProcess::map(const target::Region& region) {
  if (identity_.executable.empty()) identity_.executable = region.path;
  space_.add(region);
  out_.writer.forget_addresses();
}

void RecordedProcess::read_from_proc() {
  if (identity_.executable.empty()) identity_.executable = target::executable_of(identity_.pid);
  if (identity_.short_name.empty()) identity_.short_name = target::name_of(identity_.pid);
  space_.read_from_proc();
}

bool RecordedProcess::needs_perf_samples(u64 time_ns) const {
  if (outside_ && outside_->covers(time_ns)) return false;
  return is_wanted() && (!agent_ || !agent_->takes_samples() || threads_.has_unknown(time_ns));
}

void RecordedProcess::add_perf_sample(const RawSample& sample) {
  if (!is_wanted() || (outside_ && outside_->covers(sample.time_ns))) return;
  if (!agent_ || !agent_->takes_samples() || sample.time_ns < agent_->attached_ns()) {
    out_.samples.add(sample, {});
  } else if (is_of_unknown_thread(sample)) {
    doubtful_samples_.push_back(sample);
  }
}

bool RecordedProcess::is_of_unknown_thread(const RawSample& sample) const {
  return threads_.is_unknown(static_cast<pid_t>(sample.os_thread), sample.time_ns);
}

void RecordedProcess::attach(std::unique_ptr<ChannelReader> reader) {
  read_from_proc();
  if (is_wanted()) agent_.emplace(std::move(reader), context_, threads_, out_, start_heap_link());
}

std::optional<agent::Request> RecordedProcess::request() const {
  return agent_ ? agent_->reader().request() : std::nullopt;
}

void RecordedProcess::answer(const agent::Request& request) {
  if (request.runtime_address != 0) {
    // Without perf, nothing has told of a runtime that was loaded later.
    if (space_.locate(request.runtime_address).file == nullptr) space_.read_from_proc();
    const target::FileAddress place = space_.locate(request.runtime_address);
    identity_.runtime = place.file != nullptr ? place.file->runtime(place.address) : std::nullopt;
    identity_.rts_flags =
        flags_in_force(flag_sources(request, identity_.pid), context_.options.rts_flags);
    if (names_program("ghc", identity_.name()))
      identity_.compiled_package = package_in_response_files(identity_.pid);
    if (identity_.runtime) out_.log.announce_again();
  }
  agent_->answer(request);
  start_wall_sampler();
}

ProcessFigures RecordedProcess::figures() const {
  ProcessFigures figures = out_.figures;
  figures.program = identity_.name();
  figures.pid = identity_.pid;
  if (context_.sampling.event.is_clock()) figures.sample_ns = context_.sampling.event.period;
  return figures;
}

void RecordedProcess::start_wall_sampler() {
  // Published figures need the states of the threads too, but seldom.
  const auto frequency = context_.options.publish ? context_.options.wall_frequency.value_or(2)
                                                  : context_.options.wall_frequency;
  if (frequency && !wall_ && identity_.runtime && context_.log.file() != nullptr)
    wall_.emplace(identity_.pid, second_ns / *frequency, context_.sampling.on);
}

void RecordedProcess::consider_outside(std::unique_ptr<OutsideSampler> early) {
  // Most forks go on to exec at once.
  if (!has_begun() || now_ns() - forked_ns_ < second_ns / 50) return;
  is_outside_decided_ = true;
  if (agent_ || !is_wanted() || context_.log.file() == nullptr) return;
  const auto runtime = runtime_without_agent(identity_, space_, context_.options.pid.has_value());
  if (!runtime) return;
  context_.saw_runtime = true;
  identity_.runtime = runtime;
  out_.log.announce_again();
  start_wall_sampler();
  if (!context_.options.stacks) return;
  try {
    using Moment = OutsideSampler::Moment;
    const u64 attached_ns = early ? 0 : now_ns();
    const bool has_run = began_ns_ == 0;
    if (!early)
      early = std::make_unique<OutsideSampler>(
          identity_.pid, has_run ? Moment::running : Moment::after_exec, context_);
    outside_.emplace(std::move(early), attached_ns, context_, out_, start_heap_link());
    if (context_.options.pid) request_snapshot();
    if (context_.options.allocation_frequency)
      context_.log.warn(
          fmt::format("no samples of allocation for {}: they need evtool's agent, which a static "
                      "or running program cannot load",
                      identity_.name()));
  } catch (const Error& error) {
    if (!target::has_ended(identity_.pid))
      context_.log.note(
          fmt::format("no stacks or GC records for {}: {}", identity_.name(), error.what()));
  }
}

void RecordedProcess::dump(std::string_view reason) {
  if (outside_) outside_->read();
  if (!identity_.runtime || !context_.options.stacks || context_.log.file() == nullptr ||
      out_.has_fresh_dump(reason))
    return;
  const auto interrupted = [&] {
    const agent::InterruptedThread at =
        agent_ ? agent_->reader().channel().interrupted : agent::InterruptedThread{};
    return target::ThreadRegisters{0, at.ip, at.rsp, at.rbp, at.r13, at.self};
  };
  try {
    if (outside_ && outside_->is_tracing())
      return out_.write_dump(outside_->sampler().dump(second_ns), reason);
    const target::LiveProcess source(identity_.pid);
    inspect::HaskellProcess process(source);
    out_.write_dump(inspect::dump_running(process, identity_.pid, second_ns, interrupted), reason);
  } catch (const Error& error) {
    if (!target::has_ended(identity_.pid))
      context_.log.note(fmt::format("no thread dump of {}: {}", identity_.name(), error.what()));
  }
}

void RecordedProcess::stop_watching() {
  if (outside_) outside_->leave();
  wall_.reset();
  if (agent_) agent_->flush_allocations(true);
  if (agent::SnapshotOrders* orders = snapshot_orders()) orders->largest_heap_bytes = 0;
  finish_snapshots();
}

void RecordedProcess::release_samples() {
  out_.samples.release_all();
  if (agent_) agent_->flush_allocations(false);
}

HeapLink* RecordedProcess::start_heap_link() {
  if (!context_.options.snapshots) return nullptr;
  return heap_ ? &*heap_ : &heap_.emplace(out_);
}

agent::SnapshotOrders* RecordedProcess::snapshot_orders() {
  if (!heap_ || !identity_.runtime || rts::find_layout(identity_.parsed_runtime()) == nullptr)
    return nullptr;
  if (agent_) return &agent_->reader().channel().snapshots;
  return outside_ && outside_->is_tracing() ? &outside_->sampler().snapshot_orders() : nullptr;
}

void RecordedProcess::request_snapshot() {
  if (agent::SnapshotOrders* orders = snapshot_orders()) orders->is_requested = true;
  snapshot_requested_ns_ = now_ns();
}

bool RecordedProcess::is_snapshot_pending() {
  const agent::SnapshotOrders* orders = snapshot_orders();
  return orders != nullptr && orders->is_requested && orders->largest_heap_bytes != 0;
}

void RecordedProcess::read_snapshots() {
  if (!heap_) return;
  agent::SnapshotOrders* orders = snapshot_orders();
  heap_->read(orders);
  // A busy program collects soon, and its snapshot then needs a much shorter pause.
  if (!is_snapshot_pending() || now_ns() - snapshot_requested_ns_ < second_ns / 20) return;
  snapshot_requested_ns_ = now_ns();
  std::optional<Snapshot> snapshot;
  if (target::resident_bytes_of(identity_.pid) > orders->largest_heap_bytes) {
    orders->was_short_of_memory = true;
    orders->is_requested = false;
  } else {
    snapshot = agent_ ? copy_if_idle(identity_.pid) : outside_->sampler().copy_heap_if_idle();
  }
  if (!snapshot) return;
  orders->is_requested = false;
  heap_->add_copy(std::move(*snapshot));
}

void RecordedProcess::apply_sampling() {
  if (agent_) agent_->apply_sampling();
  if (outside_) outside_->apply_sampling();
  if (wall_) wall_->set_sampling(context_.sampling.on);
  account_.close();
  open_account(target::cpu_time_of(identity_.pid));
  cpu_clock_ns_.reset();
}

bool RecordedProcess::read(RtsStream::Reach reach) {
  const bool is_busy = agent_ && agent_->read(reach);
  if (outside_) outside_->read();
  if (wall_) wall_->read(out_, context_.options.wall_frequency.has_value());
  read_snapshots();
  if (agent_ && agent_->reader().channel().wants_dump) {
    dump(terminated_reason);
    agent_->reader().channel().wants_dump = false;
  }
  for (const RawSample& sample : doubtful_samples_) {
    if (is_of_unknown_thread(sample)) out_.samples.add(sample, {});
  }
  doubtful_samples_.clear();
  return is_busy;
}

void RecordedProcess::read_cpu_clock() {
  if (const auto cpu_ns = target::cpu_time_of(identity_.pid)) cpu_clock_ns_ = cpu_ns;
  if (agent_ || outside_)
    kernel_clock_ns_ = std::max(kernel_clock_ns_, target::kernel_time_of(identity_.pid));
}

void RecordedProcess::compare_cpu_time(u64 time_ns, bool is_last) {
  if (!cpu_clock_ns_ || !is_wanted() || context_.log.file() == nullptr) return;
  const u64 period_ns = context_.sampling.event.period;
  // Each thread may be part of the way to its next sample.
  const u64 pending_ns =
      is_last
          ? 0
          : threads_.count() * (period_ns + context_.sampling.interim_tick_ns) + unsampled_delay_ns;
  // Many processes of a build end within a period or two, and are not worth a place in the log.
  if (out_.log.number() == 0 && !account_.would_exceed(*cpu_clock_ns_, 10 * period_ns)) return;
  const CpuTime added = account_.update({*cpu_clock_ns_, sampled_ns()}, pending_ns);
  if (added.cpu_ns + added.unsampled_ns + added.sampled_late_ns != 0)
    out_.log.write(time_ns, added);
}

void RecordedProcess::finish(u64 time_ns) {
  out_.samples.release_all();
  compare_cpu_time(time_ns, true);
  if (is_much_unsampled(account_.cpu_ns(), account_.unsampled_ns(),
                        context_.sampling.event.period)) {
    const std::string text = fmt::format("{} of the {} of CPU time that {} used has no samples",
                                         human_time(account_.unsampled_ns()),
                                         human_time(account_.cpu_ns()), identity_.name());
    // The other programs of a build often spend time in the kernel, which an ordinary user cannot
    // sample.
    if (identity_.runtime || identity_.parent == getpid()) {
      context_.log.warn(text);
    } else {
      context_.log.note(text);
    }
  }
  // A fork has its parent's runtime, but needs no agent if it only goes on to exec.
  const bool is_long_fork = identity_.parent != getpid() && account_.cpu_ns() > second_ns / 10;
  if (!agent_ && !outside_ && is_wanted() && (!identity_.runtime || is_long_fork) &&
      out_.log.number() != 0)
    note_missing_agent(context_, identity_, space_);
}

// Freeing a large heap takes the kernel a while, and no sample can follow that.
void RecordedProcess::add_time_after_exit(u64 time_ns, agent::ThreadClock at_exit) {
  if (at_exit.cpu_ns > cpu_clock_ns_) cpu_clock_ns_ = at_exit.cpu_ns;
  const SamplingPlan& plan = context_.sampling;
  if (at_exit.cpu_ns == 0 || !plan.on || !plan.finds_kernel_time() || kernel_clock_ns_ == 0) return;
  constexpr u64 kernel_clock_step_ns = second_ns / 100;
  for (u64 after_ns = plan.event.period;
       at_exit.cpu_ns + after_ns <= cpu_clock_ns_ &&
       at_exit.kernel_ns + after_ns <= kernel_clock_ns_ + kernel_clock_step_ns;
       after_ns += plan.event.period)
    out_.samples.add({.time_ns = time_ns,
                      .os_thread = static_cast<u32>(identity_.pid),
                      .activity = rts::Activity::kernel},
                     {});
}

void RecordedProcess::end(u64 time_ns, std::optional<int> status) {
  if (outside_) outside_->leave();
  read(RtsStream::Reach::final);
  if (agent_) {
    const agent::Channel& shared = agent_->reader().channel();
    add_time_after_exit(time_ns, {shared.exit_cpu_ns, shared.exit_kernel_ns});
  } else if (outside_ && target::has_ended(identity_.pid)) {
    add_time_after_exit(time_ns, outside_->exit_clock());
  }
  context_.last_exit_ns = std::max(context_.last_exit_ns, time_ns);
  if (status && is_wanted()) out_.log.announce();
  finish(time_ns);
  if (out_.log.number() != 0) out_.log.write_exit(time_ns, status);
}

void RecordedProcess::leave_running(u64 time_ns) {
  out_.log.write(time_ns, StillRunning{});
  finish(time_ns);
}

}  // namespace evtool::record
