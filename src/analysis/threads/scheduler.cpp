#include "analysis/threads/scheduler.hpp"

#include "base/text.hpp"

namespace evtool::analysis {

using namespace model;

void ThreadTimes::add(const ThreadTimes& other) {
  threads += other.threads;
  running_ns += other.running_ns;
  runnable_ns += other.runnable_ns;
  gc_ns += other.gc_ns;
  migrations += other.migrations;
  queued.total_ns += other.queued.total_ns;
  queued.count += other.queued.count;
  queuers += other.queuers;
  max_delay_ns = std::max(max_delay_ns, other.max_delay_ns);
  for (const Blocking& added : other.blocked) {
    Blocking& sum = blocking(added.status);
    sum.total_ns += added.total_ns;
    sum.count += added.count;
  }
}

u64 ThreadTimes::blocked_total_ns() const {
  u64 total_ns = 0;
  for (const Blocking& reason : blocked) total_ns += reason.total_ns;
  return total_ns;
}

Blocking ThreadTimes::blocked_on(std::size_t status) const {
  for (const Blocking& known : blocked) {
    if (known.status == status) return known;
  }
  return {};
}

// Times are clamped to the extent first, so a state outside it lasts no time.
[[gnu::always_inline]] inline void Scheduler::enter(Thread& thread, query::ThreadState state,
                                                    u64 time_ns) {
  const Interval whole = extent();
  const u64 now_ns = std::clamp(time_ns, whole.start_ns, whole.end_ns);
  const Interval spent{thread.since_ns, now_ns};
  const u64 gc_now_ns = gc_.at(now_ns);
  ThreadTimes& times = thread.times;
  if (thread.state == query::ThreadState::running) {
    times.running_ns += spent.length();
    Cap& cap = caps[thread.cap];
    cap.running_ns += spent.length();
    cap.thread = nullptr;
    busy.cover(spent);
    running_.end(now_ns);
  } else if (thread.state == query::ThreadState::runnable) {
    const u64 gc_ns = std::min(gc_now_ns - thread.gc_then_ns, spent.length());
    times.gc_ns += gc_ns;
    times.runnable_ns += spent.length() - gc_ns;
  } else if (thread.state == query::ThreadState::blocked) {
    times.blocking(thread.status).total_ns += spent.length();
  }
  if (now_ns == time_ns || (thread.state != query::ThreadState::unknown && spent.length() != 0))
    times.threads = 1;
  if (state == query::ThreadState::running) running_.start(now_ns);
  thread.state = state;
  thread.since_ns = now_ns;
  thread.gc_then_ns = gc_now_ns;
}

void Scheduler::on(const RawEvent& raw, const CreateThread& e) {
  Thread& created = thread(e.thread);
  created.created_ns = raw.time_ns;
  enter(created, query::state_after(created.state, e), raw.time_ns);
}

void Scheduler::on(const RawEvent& raw, const RunThread& e) {
  Thread& started = thread(e.thread);
  if (Thread* displaced = caps[raw.cap].thread)
    enter(*displaced, query::ThreadState::unknown, raw.time_ns);
  started.ran_unwoken =
      started.state == query::ThreadState::blocked && started.status != stop::foreign_call;
  if (started.state == query::ThreadState::blocked) end_wait(started, nullptr, raw.time_ns);
  const bool has_run = started.times.running_ns != 0;
  const u64 waited_before_ns = started.times.runnable_ns;
  const u64 since_ns = started.since_ns;
  enter(started, query::state_after(started.state, e), raw.time_ns);
  started.cap = raw.cap;
  caps[raw.cap].thread = &started;
  caps[raw.cap].exists = true;

  const u64 delay_ns = started.times.runnable_ns - waited_before_ns;
  started.times.max_delay_ns = std::max(started.times.max_delay_ns, delay_ns);
  if (delay_ns >= Stalls::long_run_ns / 2 && has_run && !started.history.is_manager)
    stalls.end_long_wait(e.thread, {since_ns, raw.time_ns}, 0, raw.cap);
  if (delay_ns == 0 || (delays.size() == most_delays && delay_ns <= delays.back().length_ns))
    return;
  delays.insert(std::ranges::upper_bound(delays, delay_ns, std::greater<>(), &Delay::length_ns),
                {delay_ns, since_ns, e.thread, started.label, raw.cap});
  if (delays.size() > most_delays) delays.pop_back();
}

void Scheduler::on(const RawEvent& raw, const StopThread& e) {
  Thread& stopped = thread(e.thread);
  const query::ThreadState next = query::state_after(stopped.state, e);
  if (stopped.state == query::ThreadState::running && extent_.contains(raw.time_ns))
    stalls.stop({{stopped.since_ns, raw.time_ns}, e.thread, raw.cap});
  enter(stopped, next, raw.time_ns);

  stopped.status = code_name(Role::stop_status, e.status).empty() ? stop::blocked : e.status.value;
  if (next == query::ThreadState::blocked && extent_.contains(raw.time_ns))
    ++stopped.times.blocking(stopped.status).count;
  if (next != query::ThreadState::finished || threads.size() - finished_.size() <= most_threads)
    return;
  constexpr std::size_t most_waiting = 10'000;
  finished_.push_back(e.thread);
  if (finished_.size() > most_waiting) fold_oldest_finished();
}

[[gnu::noinline]] void Scheduler::fold_oldest_finished() {
  const u32 id = finished_.front();
  finished_.pop_front();
  const Thread* found = threads.find(id);
  // A faulty log may finish a thread twice, or run it again.
  if (found == nullptr || found->state != query::ThreadState::finished) return;
  threads_folded += found->times.threads;
  // Labels such as ids of requests would make a group of each thread.
  constexpr u64 notable_ns = 10'000'000;
  if (groups.size() < most_threads || found->times.running_ns >= notable_ns ||
      groups.contains(group_of(*found))) {
    add_to_group(*found);
  } else {
    groups["(other labels)"].add(found->times);
  }
  threads.erase(id);
}

// `waker` is null if the runtime itself ended the wait.
[[gnu::always_inline]] inline void Scheduler::end_wait(Thread& thread, Thread* waker, u64 time_ns) {
  const Interval wait = extent_.clip({thread.since_ns, time_ns});
  if (thread.history.is_manager) return;
  if (thread.status == stop::foreign_call) {
    if (is_threaded_ == false) stalls.stop({wait, thread.id, thread.cap, true});
  } else if (waker != nullptr && !waker->history.is_manager) {
    if (!pass_on(waker->id, waker->history, thread.id, thread.history)) return;
    thread.times.queued.total_ns += wait.length();
    ++thread.times.queued.count;
    thread.times.queuers = 1;
  } else {
    const u64 usual_ns = std::exchange(thread.history.timed_wait_ns, wait.length());
    if (wait.length() >= Stalls::long_run_ns / 2 && usual_ns != 0)
      stalls.end_long_wait(thread.id, wait, usual_ns, std::nullopt);
  }
}

[[gnu::always_inline]] inline void Scheduler::wake(const RawEvent& raw,
                                                   const query::WakesThread auto& e) {
  Thread& woken = thread(e.thread);
  const query::ThreadState next = query::state_after(woken.state, e);
  if (woken.state == query::ThreadState::blocked)
    end_wait(woken, caps[raw.cap].thread, raw.time_ns);
  if (next != woken.state) enter(woken, next, raw.time_ns);
}

void Scheduler::on(const RawEvent& raw, const ThreadRunnable& e) { wake(raw, e); }
void Scheduler::on(const RawEvent& raw, const ThreadWakeup& e) { wake(raw, e); }

void Scheduler::on(const RawEvent& raw, const GcStart& /*e*/) {
  Cap& cap = caps[raw.cap];
  stalls.begin_collection(raw.cap);
  if (cap.collecting_since_ns) return;
  const Interval whole = extent();
  cap.exists = true;
  saw_gc = true;
  cap.collecting_since_ns = raw.time_ns;
  gc_.start(std::clamp(raw.time_ns, whole.start_ns, whole.end_ns));
}

void Scheduler::on(const RawEvent& raw, const GcEnd& /*e*/) {
  Cap& cap = caps[raw.cap];
  const auto since_ns = std::exchange(cap.collecting_since_ns, std::nullopt);
  if (!since_ns) return;
  cap.gc_ns += extent_.overlap({*since_ns, raw.time_ns});
  gc_.end(std::clamp(raw.time_ns, extent_.start_ns, extent_.end_ns));
}

std::string Scheduler::group_of(const Thread& thread) const {
  std::string group;
  for (const char c : labels[thread.label]) {
    if (!is_digit(c) || !group.ends_with('#')) group += is_digit(c) ? '#' : c;
  }
  return group;
}

void Scheduler::add_to_group(const Thread& thread) {
  if (thread.times.threads != 0) groups[group_of(thread)].add(thread.times);
}

void Scheduler::finish() {
  while (!finished_.empty()) fold_oldest_finished();
  const u64 end_ns = extent().end_ns;
  any_running_ns = running_.at(end_ns);
  for (auto& [id, open] : threads) {
    const u32 was_seen = open.times.threads;
    const bool lasts = open.state != query::ThreadState::finished &&
                       open.state != query::ThreadState::unknown && open.since_ns < end_ns;
    if (open.state == query::ThreadState::blocked && open.status == stop::delay)
      end_wait(open, nullptr, end_ns);
    enter(open, open.state, end_ns);
    open.times.threads = lasts ? 1 : was_seen;
    add_to_group(open);
  }
  caps.for_each([&](u16 /*number*/, Cap& cap) {
    if (cap.collecting_since_ns) cap.gc_ns += extent_.overlap({*cap.collecting_since_ns, end_ns});
  });
}

}  // namespace evtool::analysis
