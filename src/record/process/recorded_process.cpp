#include "record/process/recorded_process.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/units.hpp"
#include "eventlog/unsampled.hpp"
#include "record/process/missing_agent.hpp"
#include "target/proc.hpp"

namespace evtool::record {

RecordedProcess::RecordedProcess(Context& context, Identity identity, std::optional<u64> cpu_ns)
    : context_(context), identity_(std::move(identity)), space_(context.files, identity_.pid) {
  open_account(cpu_ns ? cpu_ns : target::cpu_time_of(identity_.pid));
}

RecordedProcess::RecordedProcess(const RecordedProcess& parent, pid_t pid)
    : context_(parent.context_),
      identity_(parent.identity_.forked_as(pid)),
      space_(parent.space_, pid) {
  open_account(0);
}

void RecordedProcess::open_account(std::optional<u64> cpu_ns) {
  if (cpu_ns && context_.sampling.on && context_.sampling.event.is_clock())
    account_.open({*cpu_ns, sampled_ns()});
}

void RecordedProcess::map(const target::Region& region) {
  if (identity_.executable.empty()) identity_.executable = region.path;
  space_.add(region);
  sample_writer_.forget_addresses();
}

void RecordedProcess::read_from_proc() {
  if (identity_.executable.empty()) identity_.executable = target::executable_of(identity_.pid);
  if (identity_.short_name.empty()) identity_.short_name = target::name_of(identity_.pid);
  space_.read_from_proc();
}

bool RecordedProcess::needs_perf_samples(u64 time_ns) const {
  return is_wanted() && (!agent_ || !agent_->takes_samples() || threads_.has_unknown(time_ns));
}

void RecordedProcess::add_perf_sample(const RawSample& sample) {
  if (!is_wanted()) return;
  if (!agent_ || !agent_->takes_samples() || sample.time_ns < agent_->attached_ns()) {
    classifier_.add(sample, {});
  } else if (is_of_unknown_thread(sample)) {
    doubtful_samples_.push_back(sample);
  }
}

bool RecordedProcess::is_of_unknown_thread(const RawSample& sample) const {
  return threads_.is_unknown(static_cast<pid_t>(sample.os_thread), sample.time_ns);
}

void RecordedProcess::attach(std::unique_ptr<ChannelReader> reader) {
  read_from_proc();
  if (is_wanted())
    agent_.emplace(std::move(reader), context_, log_, threads_, classifier_, rts_events_);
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
    if (identity_.runtime) log_.announce_again();
  }
  agent_->answer(request);
}

void RecordedProcess::apply_sampling() {
  if (agent_) agent_->apply_sampling();
  account_.close();
  open_account(target::cpu_time_of(identity_.pid));
  cpu_clock_ns_.reset();
}

bool RecordedProcess::read(RtsStream::Reach reach) {
  const bool is_busy = agent_ && agent_->read(reach);
  for (const RawSample& sample : doubtful_samples_) {
    if (is_of_unknown_thread(sample)) classifier_.add(sample, {});
  }
  doubtful_samples_.clear();
  return is_busy;
}

void RecordedProcess::read_cpu_clock() {
  if (const auto cpu_ns = target::cpu_time_of(identity_.pid)) cpu_clock_ns_ = cpu_ns;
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
  if (log_.number() == 0 && !account_.would_exceed(*cpu_clock_ns_, 10 * period_ns)) return;
  const CpuTime added = account_.update({*cpu_clock_ns_, sampled_ns()}, pending_ns);
  if (added.cpu_ns + added.unsampled_ns + added.sampled_late_ns != 0) log_.write(time_ns, added);
}

void RecordedProcess::finish(u64 time_ns) {
  classifier_.release_all();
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
  if (!agent_ && is_wanted() && (!identity_.runtime || is_long_fork) && log_.number() != 0)
    note_missing_agent(context_, identity_, space_);
}

void RecordedProcess::end(u64 time_ns, std::optional<int> status) {
  read(RtsStream::Reach::final);
  if (agent_) {
    const u64 exit_cpu_ns = agent_->reader().channel().exit_cpu_ns;
    if (exit_cpu_ns > cpu_clock_ns_) cpu_clock_ns_ = exit_cpu_ns;
  }
  if (status && is_wanted()) log_.announce();
  finish(time_ns);
  if (log_.number() != 0) log_.write_exit(time_ns, status);
}

void RecordedProcess::leave_running(u64 time_ns) {
  log_.write(time_ns, StillRunning{});
  finish(time_ns);
}

}  // namespace evtool::record
