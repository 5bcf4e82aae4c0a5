// Samples a Haskell process that has no agent. A perf event signals each thread as the agent's
// would, the tracer stops it on the signal's way, and its stack is read while it stands still.
#pragma once

#include "record/context.hpp"
#include "record/outside/collection_watch.hpp"
#include "record/perf/thread_events.hpp"

namespace evtool::record {

class OutsideSampler final : private target::Tracer::Listener {
 public:
  enum class Moment : u8 {
    before_exec,  // The process is about to become a Haskell program.
    after_exec,   // It has just become one, so collections that it has had count as missed.
    running,
  };

  // Throws Error if the process cannot be traced.
  OutsideSampler(pid_t pid, Moment moment, const Context& context);
  ~OutsideSampler() override { leave(); }

  TracerMessages& messages() { return messages_; }
  [[nodiscard]] const target::Tracer& tracer() const { return *tracer_; }
  void set_sampling(bool on);
  // Throws Error if the threads cannot be read in that time.
  inspect::Dump dump(u64 patience_ns);
  agent::SnapshotOrders& snapshot_orders() { return snapshot_orders_; }
  std::optional<Snapshot> copy_heap_if_idle();
  void leave() {
    if (tracer_) tracer_->leave();
  }

 private:
  struct Thread {
    rts::x86_64::OsThread os_thread;
    agent::ThreadClock clock = {};
    u64 resumed_ns = 0;
    u64 earlier_kernel_ns = 0;  // From before it was traced.
    std::optional<rts::Activity> activity_by_name = {};
  };

  void on_start(target::Tracer& tracer) override;
  void on_new_thread(pid_t thread) override;
  void on_thread_exit(pid_t thread) override;
  bool on_exec() override;
  bool on_signal(pid_t thread, const siginfo_t& info) override;
  bool wants_system_calls() override;
  void on_leave() override;

  void begin();
  void take_sample(pid_t id, Thread& thread);
  agent::ThreadClock read_clock(pid_t id, Thread& thread);
  void dump_before_end();

  pid_t pid_;
  Moment moment_;
  SampledEvent event_;
  bool is_on_;
  target::LiveProcess source_{pid_};
  TracerMessages messages_;
  agent::SnapshotOrders snapshot_orders_{};
  std::optional<inspect::HaskellProcess> process_;
  std::optional<CollectionWatch> collections_;
  ThreadEvents events_{event_, agent::sample_signal};
  std::map<pid_t, Thread> threads_;
  rts::x86_64::Walk walk_;
  int system_calls_left_ = 0;
  target::Tracer* running_tracer_ =
      nullptr;  // For its own thread, which starts before `tracer_` is set.
  std::optional<target::Tracer> tracer_;
};

}  // namespace evtool::record
