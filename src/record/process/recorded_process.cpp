#include "record/process/recorded_process.hpp"

#include "target/proc.hpp"

namespace evtool::record {

RecordedProcess::RecordedProcess(Context& context, Identity identity)
    : context_(context), identity_(std::move(identity)), space_(context.files, identity_.pid) {}

RecordedProcess::RecordedProcess(const RecordedProcess& parent, pid_t pid)
    : context_(parent.context_), identity_(parent.identity_), space_(parent.space_, pid) {
  identity_.pid = pid;
  identity_.parent = parent.identity_.pid;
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

void RecordedProcess::add_perf_sample(const RawSample& sample) {
  const bool agent_has_it = samples_itself() && sample.time_ns >= agent_->attached_ns();
  if (is_wanted() && !agent_has_it) classifier_.add(sample, {});
}

agent::Reply RecordedProcess::attach(Fd& memory) {
  read_from_proc();
  if (!is_wanted()) return {};
  memory = agent_.emplace(context_, log_, classifier_, rts_events_).take_memory();
  return agent_->sampling_reply();
}

agent::Reply RecordedProcess::describe_runtime(const agent::Request& request) {
  if (!agent_) return {};
  const target::FileAddress place = space_.locate(request.runtime_address);
  identity_.runtime = place.file != nullptr ? place.file->runtime(place.address) : std::nullopt;
  if (!identity_.runtime) return {};
  log_.announce_again();
  return agent_->runtime_reply(request);
}

void RecordedProcess::apply_sampling() {
  if (agent_) agent_->apply_sampling();
}

void RecordedProcess::read(RtsStream::Reach reach) {
  if (agent_) agent_->read(reach);
}

void RecordedProcess::end(u64 time_ns, std::optional<int> status) {
  read(RtsStream::Reach::final);
  classifier_.release_all();
  if (log_.number() != 0 || (status && is_wanted())) log_.write_exit(time_ns, status);
}

}  // namespace evtool::record
