#include "record/process/agent_link.hpp"

#include <fmt/format.h>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "base/clock.hpp"
#include "record/heap/heap_copy.hpp"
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

FlagSources flag_sources(const agent::Request& request, pid_t pid) {
  return {request.level, text_of(request.linked_flags), text_of(request.environment_flags),
          target::arguments_of(pid)};
}

AgentLink::AgentLink(std::unique_ptr<ChannelReader> reader, Context& context, OsThreads& threads,
                     ProcessWriters& out, HeapLink* heap)
    : reader_(std::move(reader)),
      context_(context),
      threads_(threads),
      out_(out),
      heap_(heap),
      periods_(out.samples, context.sampling.event.period, context.sampling.interim_tick_ns,
               context.sampling.finds_kernel_time()),
      thread_events_(context.sampling.event, agent::sample_signal),
      takes_samples_(context.sampling.use_timers || context.options.stacks),
      attached_ns_(now_ns()) {
  apply_sampling();
}

void AgentLink::answer(const agent::Request& request) {
  const SamplingPlan& plan = context_.sampling;
  agent::Reply reply;
  reply.key = context_.address.recorder_key;
  reply.sample = takes_samples_;
  reply.timers_are_interim = plan.uses_perf_clock() && plan.interim_tick_ns != 0;
  if (reply.timers_are_interim) reply.timer_period_ns = plan.interim_tick_ns;
  if (plan.use_timers) reply.timer_period_ns = plan.event.period;
  if (plan.finds_kernel_time()) reply.long_gap_ns = plan.event.period * 3 / 2;
  reply.walk_stacks = context_.options.stacks && log_.identity().runtime;
  reply.holds_termination = reply.walk_stacks;
  if (reply.walk_stacks && reply.timers_are_interim && plan.finds_kernel_time())
    reply.caller_period_ns = std::max(plan.interim_tick_ns, plan.event.period);
  reply.runtime = log_.identity().parsed_runtime();
  if (request.runtime_address != 0 && log_.identity().runtime) plan_runtime(request, reply);
  const bool has_hook = reply.walk_stacks && rts::find_layout(reply.runtime) != nullptr;
  samples_allocation_ = has_hook && context_.options.allocation_frequency;
  if (samples_allocation_)
    reply.allocation_period_ns = second_ns / context_.options.allocation_frequency.value_or(1);
  if (heap_ != nullptr && has_hook)
    reader_->channel().snapshots.largest_heap_bytes =
        largest_heap_for_snapshot(log_.identity().pid);
  reader_->answer(reply);
}

void AgentLink::plan_runtime(const agent::Request& request, agent::Reply& reply) {
  const Identity& process = log_.identity();
  const symbols::RuntimeInfo& runtime = *process.runtime;
  const FlagSources sources = flag_sources(request, process.pid);
  // The interpreter stops and runs its thread again for each call into compiled code.
  const bool would_flood =
      context_.options.rts_events == WantedEvents::all && runs_interpreter(sources.arguments);
  const LogPlan plan =
      plan_log(runtime, sources, context_.options.rts_flags,
               would_flood ? WantedEvents::all_but_scheduler : context_.options.rts_events);
  if (would_flood && plan.omits_scheduler) {
    context_.log.warn(
        fmt::format("the scheduler's events of {} are left out, as its interpreter posts millions; "
                    "--rts -l keeps them",
                    process.name()));
  }
  if (!plan.why_not.empty())
    context_.log.note(fmt::format("no RTS events from {}: {}", process.name(), plan.why_not));
  if (rts::find_layout(reply.runtime) == nullptr) {
    context_.log.note(
        fmt::format("no records of collections from {}: {}. Its IPE events name no code, and it "
                    "has stacks only "
                    "where a known layout passes its check",
                    process.name(), inspect::why_unknown_layout(runtime)));
  }
  reply.capture_log = plan.capture;
  reply.keep_own_log = plan.user_wants_log;
  reply.allow_all_flags = plan.needs_all_flags;
  plan.added_flags.copy(reply.added_flags.data(), reply.added_flags.size() - 1);
}

void AgentLink::apply_sampling() {
  reader_->channel().sampling = context_.sampling.on;
  thread_events_.set_sampling(context_.sampling.on);
  periods_.forget_clocks();
}

bool AgentLink::read(RtsStream::Reach reach) {
  agent::Channel& shared = reader_->channel();
  const bool is_flushing = shared.events_written - shared.events_read > agent::event_ring_size / 8;
  reader_->read_records(
      [&](agent::RecordKind kind, std::span<const u64> words) { on_record(kind, words); });
  stream_.read(*reader_, reach, out_.rts_events);
  report_loss(reach);
  if (const u64 bytes = shared.final_allocated_bytes.exchange(0)) {
    out_.write_final_allocation(bytes);
    if (samples_allocation_ && context_.sampling.on)
      allocations_.add_collection(now_ns(), bytes, bytes, 0);
  }
  if (samples_allocation_) allocations_.set_large_watched(large_objects_.update());
  if (large_objects_.take_silent_end()) allocations_.doubt_large_watched();
  if (reach == RtsStream::Reach::final) allocations_.flush(true);
  if (reach == RtsStream::Reach::final) reader_->leave_open();
  context_.handler_ns += shared.handler_ns.exchange(0);
  return is_flushing || (samples_allocation_ && shared.large_words_address == 0 &&
                         now_ns() - attached_ns_ < second_ns / 10);
}

void AgentLink::on_record(agent::RecordKind kind, std::span<const u64> words) {
  if (kind <= agent::RecordKind::large_allocation) {
    if (const auto sample = leading<agent::SampleRecord>(words))
      on_sample(kind, *sample, words.subspan(sizeof *sample / sizeof(u64)));
  } else if (kind == agent::RecordKind::collection) {
    if (const auto collection = leading<agent::CollectionRecord>(words)) on_collection(*collection);
  } else if (kind == agent::RecordKind::clone) {
    if (const auto clone = leading<agent::CloneRecord>(words)) on_clone(*clone);
  } else if (const auto thread = leading<agent::ThreadRecord>(words)) {
    on_thread(kind, *thread);
  }
}

void AgentLink::on_sample(agent::RecordKind kind, const agent::SampleRecord& record,
                          std::span<const u64> stack) {
  const RawSample sample{reader_->own_time(record.time_ns),
                         record.ip,
                         record.os_thread,
                         record.haskell_thread,
                         record.capability,
                         record.activity,
                         record.stack_state};
  stack = stack.first(std::min(stack.size(), rts::CallStack::most_frames));
  if (kind == agent::RecordKind::kernel_caller)
    return periods_.add_caller(sample, stack, record.clock, record.amount);
  if (kind != agent::RecordKind::sample)
    return allocations_.add(kind, sample, stack, record.amount);
  periods_.add(sample, stack, record.clock, record.amount);
}

void AgentLink::on_thread(agent::RecordKind kind, const agent::ThreadRecord& record) {
  using agent::RecordKind;
  const auto own_id = static_cast<u32>(record.os_thread);
  const u64 time_ns = reader_->own_time(record.time_ns);
  const bool is_on = context_.sampling.on;
  if (kind == RecordKind::thread_entered && is_on) periods_.begin_thread(own_id, record.clock);
  if (kind == RecordKind::thread_left && is_on) periods_.end_thread(own_id, time_ns, record.clock);
  if (context_.sampling.use_timers) return;
  const pid_t thread = threads_.find(static_cast<pid_t>(own_id));
  if (kind == RecordKind::thread_entered && thread != 0) large_objects_.add_thread(own_id, thread);
  if (kind == RecordKind::burst_ended) {
    large_objects_.end_burst(own_id);
    allocations_.set_large_watched(std::nullopt);
  } else if (kind == RecordKind::thread_left) {
    large_objects_.remove_thread(own_id);
    thread_events_.close(own_id);
    threads_.set_unknown(thread, time_ns);
  } else if (thread != 0 && kind == RecordKind::thread_wants_event) {
    // The record of its start may have found the ring full.
    if (threads_.is_unknown(thread, time_ns)) threads_.set_known(thread, time_ns);
    open_event(own_id, thread);
  } else if (thread != 0) {
    threads_.set_known(thread, time_ns);
  }
}

void AgentLink::open_event(u32 own_id, pid_t thread) {
  if (!target::has_thread(log_.identity().pid, thread) ||
      thread_events_.open(own_id, thread, context_.sampling.on) || errno == ESRCH ||
      errno == ENOENT)
    return;
  const char* reason = std::strerror(errno);
  context_.log.warn(
      fmt::format("a thread of {} got no perf event: {}", log_.identity().name(), reason));
}

void AgentLink::on_collection(const agent::CollectionRecord& record) {
  const rts::Runtime runtime = log_.identity().parsed_runtime();
  const rts::RuntimeLayout* layout = rts::find_layout(runtime);
  if (layout == nullptr) return;
  GcDetails details;
  rts::read_gc_details(record.details, *layout, runtime.is_threaded(), details);
  if (const u64 ended_ns = reader_->channel().log_ended_ns;
      ended_ns != 0 && record.time_ns > ended_ns) {
    context_.log.warn(fmt::format("{} ended the RTS's log itself, so its later events are missing",
                                  log_.identity().name()));
    misses_events_ = true;
  }
  const u64 end_ns = reader_->own_time(record.time_ns);
  out_.write_collection(end_ns, details);
  if (!samples_allocation_ || !context_.sampling.on) return;
  if (record.uncounted_bytes == 0)
    context_.log.warn(fmt::format(
        "some or all of the allocation of {} has no samples: its nurseries were not found in time",
        log_.identity().name()));
  else
    allocations_.add_collection(end_ns, details.allocated_bytes, record.nursery_bytes,
                                record.uncounted_bytes);
}

void AgentLink::on_clone(const agent::CloneRecord& record) {
  std::atomic<u32>& is_held = reader_->channel().is_clone_held[record.slot % agent::most_clones];
  std::shared_ptr<const void> hold(&is_held, [](std::atomic<u32>* held) {
    *held = 0;
    syscall(SYS_futex, held, FUTEX_WAKE, 1);
  });
  const pid_t pid = log_.identity().pid;
  const auto own_id = static_cast<pid_t>(record.pid);
  const pid_t clone = threads_.shares_our_ids() ? own_id : target::find_child(pid, own_id);
  // The number is the program's to choose. An orphan is known by its name.
  if (heap_ == nullptr || clone == 0 ||
      (target::parent_of(clone) != pid && target::name_of(clone) != agent::clone_name))
    return;
  heap_->add_clone(
      {reader_->own_time(record.time_ns), record.pause_ns, record.reason,
       record.is_after_major != 0 ? snapshot_moment::after_major : snapshot_moment::after_minor,
       record.live_bytes},
      clone, std::move(hold));
}

void AgentLink::report_loss(RtsStream::Reach reach) {
  agent::Channel& shared = reader_->channel();
  if (const u64 throttles = thread_events_.take_throttles())
    log_.write_throttles(now_ns(), throttles);
  const Loss loss{shared.lost_samples.exchange(0), shared.lost_collections.exchange(0),
                  shared.lost_event_bytes.exchange(0) + stream_.take_lost_bytes() +
                      out_.rts_events.take_lost_bytes()};
  // A program with a malloc of its own gets no shared buffer at all.
  const bool has_private_buffers = shared.has_private_buffers || shared.buffers_used == 0;
  if (reach == RtsStream::Reach::final && has_private_buffers && shared.logging) {
    context_.log.warn(fmt::format(
        "{} died with event buffers that could not be shared, so its last events are missing",
        log_.identity().name()));
    misses_events_ = true;
  }
  if (reach == RtsStream::Reach::final && misses_events_) log_.write_unknown_loss(now_ns());
  if (loss.samples + loss.collections + loss.event_bytes == 0) return;
  periods_.forget_clocks();
  log_.write_loss(now_ns(), loss);
}

}  // namespace evtool::record
