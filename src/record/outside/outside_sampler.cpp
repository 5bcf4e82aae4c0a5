#include "record/outside/outside_sampler.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "record/heap/heap_copy.hpp"
#include "target/proc.hpp"

namespace evtool::record {

OutsideSampler::OutsideSampler(pid_t pid, Moment moment, const Context& context)
    : pid_(pid), moment_(moment), event_(context.sampling.event), is_on_(context.sampling.on) {
  if (moment != Moment::before_exec) process_.emplace(source_);
  if (context.options.snapshots)
    snapshot_orders_.largest_heap_bytes = largest_heap_for_snapshot(pid);
  tracer_.emplace(pid, static_cast<Listener&>(*this));
}

void OutsideSampler::set_sampling(bool on) {
  tracer_->call([&] {
    is_on_ = on;
    events_.set_sampling(on);
  });
}

inspect::Dump OutsideSampler::dump(u64 patience_ns) {
  return inspect::dump_traced(*tracer_, patience_ns,
                              [&] { return process_ ? &*process_ : nullptr; });
}

std::optional<Snapshot> OutsideSampler::copy_heap_if_idle() {
  return copy_if_idle(*tracer_, source_, [&] { return process_ ? &*process_ : nullptr; });
}

void OutsideSampler::on_start(target::Tracer& tracer) {
  running_tracer_ = &tracer;
  if (process_) begin();
}

bool OutsideSampler::on_exec() {
  if (process_) return false;
  try {
    process_.emplace(source_);
  } catch (const Error&) {
    return false;  // The exec that was announced failed, and this is another.
  }
  // The runtime makes system calls between setting up its heap and its first collection.
  constexpr int calls_to_start = 2000;
  system_calls_left_ = calls_to_start;
  begin();
  return true;
}

void OutsideSampler::begin() {
  if (process_->has_known_layout()) {
    collections_.emplace(*process_, source_, messages_, snapshot_orders_,
                         moment_ != Moment::running);
    collections_->check();
  } else {
    messages_.put(message::Lack{"GC records", inspect::why_unknown_layout(process_->info())});
  }
  for (const pid_t thread : running_tracer_->threads()) on_new_thread(thread);
}

bool OutsideSampler::wants_system_calls() {
  if (system_calls_left_ == 0 || !collections_ || collections_->has_found_heap()) return false;
  --system_calls_left_;
  process_->memory.forget();
  collections_->check();
  return true;
}

void OutsideSampler::on_new_thread(pid_t thread) {
  if (!process_) return;
  threads_[thread] = {.os_thread = {.is_main = thread == pid_},
                      .earlier_kernel_ns = target::kernel_time_of(pid_, thread)};
  messages_.put(message::ThreadBegan{static_cast<u32>(thread)});
  if (!events_.open(static_cast<u32>(thread), thread, is_on_) && errno != ESRCH)
    messages_.put(message::Lack{"samples of a thread", std::strerror(errno)});
  if (collections_) collections_->add_thread(thread);
}

void OutsideSampler::on_thread_exit(pid_t thread) {
  const auto found = threads_.find(thread);
  if (found == threads_.end()) return;
  process_->memory.forget();
  if (collections_) collections_->remove_thread(thread);
  messages_.put(
      message::ThreadEnded{static_cast<u32>(thread),
                           now_ns(),
                           read_clock(thread, found->second),
                           {target::cpu_time_of(pid_).value_or(0), target::kernel_time_of(pid_)}});
  events_.close(static_cast<u32>(thread));
  threads_.erase(found);
}

void OutsideSampler::on_leave() {
  if (const u64 throttles = events_.take_throttles()) messages_.put(message::Throttles{throttles});
  events_.close_all();
  collections_.reset();
  threads_.clear();
}

bool OutsideSampler::on_signal(pid_t thread, const siginfo_t& info) {
  if (!process_) return false;
  process_->memory.forget();
  if (info.si_signo == SIGTERM) dump_before_end();
  // The kernel's own SIGURG, for urgent data on a socket, has another code.
  if (info.si_signo != agent::sample_signal || info.si_code != POLL_IN) return false;
  const auto found = threads_.find(thread);
  const bool is_sample =
      found != threads_.end() && events_.is_source(static_cast<u32>(thread), info.si_fd);
  if (is_sample) take_sample(thread, found->second);
  // The check may replace the watchpoints, whose descriptors then mean something else.
  const bool was_settled = collections_ && collections_->has_found_statistics();
  if (collections_ && (!is_sample || walk_.activity != rts::Activity::haskell))
    collections_->check();
  if (was_settled && !is_sample) collections_->consider_snapshot(thread, info.si_fd);
  return true;
}

void OutsideSampler::take_sample(pid_t id, Thread& thread) {
  const u64 time_ns = now_ns();
  const auto registers = target::Tracer::registers(id);
  if (!registers) return;
  process_->walk(*registers, thread.os_thread, walk_);
  if (walk_.activity == rts::Activity::scheduler && walk_.capability == rts::no_capability &&
      id != pid_) {
    if (!thread.activity_by_name)
      thread.activity_by_name = rts::activity_by_thread_name(
          trim(target::read_proc(pid_, fmt::format("task/{}/comm", id))));
    walk_.activity = *thread.activity_by_name;
  }
  messages_.put(message::Sample{{time_ns, registers->ip, static_cast<u32>(id), walk_.haskell_thread,
                                 walk_.capability, walk_.activity, walk_.stack.state},
                                {walk_.stack.view().begin(), walk_.stack.view().end()},
                                read_clock(id, thread)});
  const bool is_busy = event_.is_clock() && time_ns - thread.resumed_ns < event_.period * 3 / 2;
  thread.resumed_ns = now_ns();
  running_tracer_->expect_stop(id, is_busy ? thread.resumed_ns + event_.period : 0);
}

agent::ThreadClock OutsideSampler::read_clock(pid_t id, Thread& thread) {
  if (!event_.is_clock()) return {};
  const u64 cpu_ns = events_.count(static_cast<u32>(id));
  if (cpu_ns - thread.clock.cpu_ns >= event_.period * 3 / 2)
    thread.clock.kernel_ns = std::max(target::kernel_time_of(pid_, id), thread.earlier_kernel_ns) -
                             thread.earlier_kernel_ns;
  thread.clock.cpu_ns = cpu_ns;
  return thread.clock;
}

// The signal cannot wait for a collection to end, so there is one try.
void OutsideSampler::dump_before_end() {
  if (!process_->has_known_layout()) return;
  if (auto found = inspect::dump_stopped(*process_, running_tracer_->stop_all()))
    messages_.put(message::LastDump{std::move(*found)});
}

}  // namespace evtool::record
