#include "record/process/agent_link.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "record/launch/rts_flags.hpp"
#include "target/proc.hpp"

namespace evtool::record {
namespace {

std::string text_of(const agent::Flags& flags) {
  return {flags.data(), strnlen(flags.data(), flags.size())};
}

template <class Record>
std::optional<Record> leading(std::span<const u64> words) {
  if (words.size_bytes() < sizeof(Record)) return std::nullopt;
  Record record{};
  std::memcpy(&record, words.data(), sizeof record);
  return record;
}

}  // namespace

AgentLink::AgentLink(Context& context, ProcessLog& log, SampleClassifier& samples,
                     RtsEventWriter& events)
    : context_(context),
      log_(log),
      samples_(samples),
      events_(events),
      takes_samples_(context.sampling.use_timers || context.options.stacks),
      attached_ns_(now_ns()) {
  apply_sampling();
}

agent::Reply AgentLink::sampling_reply() const {
  agent::Reply reply;
  reply.shared_size = reader_.size();
  reply.sample = takes_samples_;
  reply.timer_period_ns = context_.sampling.use_timers ? context_.sampling.event.period : 0;
  reply.walk_stacks = context_.options.stacks && log_.identity().runtime;
  reply.runtime = log_.identity().parsed_runtime();
  return reply;
}

agent::Reply AgentLink::runtime_reply(const agent::Request& request) {
  const Identity& process = log_.identity();
  const symbols::RuntimeInfo& runtime = *process.runtime;
  const LogPlan plan =
      plan_log(runtime,
               {request.level, text_of(request.linked_flags), text_of(request.environment_flags),
                target::arguments_of(process.pid)},
               context_.options.rts_flags, context_.options.rts_events);
  if (!plan.why_not.empty())
    context_.log.note(fmt::format("no RTS events from {}: {}", process.name(), plan.why_not));
  if (rts::find_layout(runtime.parsed()) == nullptr) {
    const rts::Version oldest = rts::all_layouts.front().oldest;
    const rts::Version newest = rts::all_layouts.back().newest;
    context_.log.note(
        fmt::format("no GC hook in {}: the layout of its records is known only for GHC {}.{} to "
                    "{}.{}, and this is {}",
                    process.name(), oldest.major, oldest.minor, newest.major, newest.minor,
                    runtime.version.empty() ? "an unknown version" : runtime.version));
  }
  agent::Reply reply = sampling_reply();
  reply.capture_log = plan.capture;
  reply.keep_own_log = plan.user_wants_log;
  reply.allow_all_flags = plan.needs_all_flags;
  plan.added_flags.copy(reply.added_flags.data(), reply.added_flags.size() - 1);
  return reply;
}

void AgentLink::apply_sampling() {
  const bool on = context_.sampling.on;
  reader_.channel().sampling = on;
  for (const auto& [thread, event] : thread_events_) switch_perf_event(event, on);
  samples_.forget_cpu_times();
}

void AgentLink::read(RtsStream::Reach reach) {
  reader_.read_records(
      [&](agent::RecordKind kind, std::span<const u64> words) { on_record(kind, words); });
  stream_.read(reader_, reach, events_);
  report_loss();
}

void AgentLink::on_record(agent::RecordKind kind, std::span<const u64> words) {
  const auto thread = static_cast<u32>(leading<u64>(words).value_or(0));
  switch (kind) {
    case agent::RecordKind::sample:
      if (const auto sample = leading<agent::SampleRecord>(words))
        on_sample(*sample, words.subspan(sizeof *sample / sizeof(u64)));
      break;
    case agent::RecordKind::collection:
      if (const auto collection = leading<agent::CollectionRecord>(words))
        on_collection(*collection);
      break;
    case agent::RecordKind::thread_started:
      on_thread_started(thread);
      break;
    case agent::RecordKind::thread_ended:
      thread_events_.erase(thread);
      samples_.forget_thread(thread);
      break;
  }
}

void AgentLink::on_sample(const agent::SampleRecord& record, std::span<const u64> stack) {
  const RawSample sample{record.time_ns,        record.ip,         record.os_thread,
                         record.haskell_thread, record.capability, record.activity,
                         record.stack_state};
  const SamplingPlan& plan = context_.sampling;
  if (plan.event.is_clock() && !plan.use_timers)
    samples_.add_kernel_time(sample, record.thread_cpu_ns, plan.event.period);
  samples_.add(sample, stack.first(std::min(stack.size(), rts::CallStack::most_frames)));
}

void AgentLink::on_thread_started(u32 thread) {
  const auto id = static_cast<pid_t>(thread);
  if (!target::has_thread(log_.identity().pid, id)) return;
  if (Fd event = open_signalling_event(context_.sampling.event, id, agent::sample_signal)) {
    switch_perf_event(event, context_.sampling.on);
    thread_events_[thread] = std::move(event);
  } else if (errno != ESRCH && errno != ENOENT) {
    const char* reason = std::strerror(errno);
    context_.log.note(
        fmt::format("a thread of {} is not sampled: {}", log_.identity().name(), reason));
  }
}

void AgentLink::on_collection(const agent::CollectionRecord& record) {
  const rts::Runtime runtime = log_.identity().parsed_runtime();
  const rts::RuntimeLayout* layout = rts::find_layout(runtime);
  if (layout == nullptr) return;
  GcDetails details;
  rts::read_gc_details(record.details, *layout, runtime.is_threaded(), details);
  if (const u64 ended_ns = reader_.channel().log_ended_ns;
      ended_ns != 0 && record.time_ns > ended_ns) {
    context_.log.note(fmt::format("{} ended the RTS's log itself, so its later events are missing",
                                  log_.identity().name()));
  }
  samples_.add_collection(record.time_ns - std::min(record.time_ns, details.elapsed_ns),
                          record.time_ns);
  if (context_.log.file() == nullptr) return;
  log_.write(record.time_ns, details);
  ++context_.log.result.totals.collections;
}

void AgentLink::report_loss() {
  agent::Channel& shared = reader_.channel();
  const Loss loss{
      shared.lost_samples.exchange(0), shared.lost_collections.exchange(0),
      shared.lost_event_bytes.exchange(0) + stream_.take_lost_bytes() + events_.take_lost_bytes()};
  if (loss.samples + loss.collections + loss.event_bytes == 0) return;
  samples_.forget_cpu_times();
  log_.write_loss(now_ns(), loss);
}

}  // namespace evtool::record
