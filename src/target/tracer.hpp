// Traces all the threads of one process, and passes on every signal that the listener does not
// take.
//
// It works on a thread of its own. The kernel lets go of the process when that thread ends, however
// it ends, and the process runs on. A stop is looked at but never consumed, so a signal that was
// on its way at that moment is still delivered.
#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <future>
#include <set>
#include <thread>

#include "target/memory_source.hpp"

namespace evtool::target {

class Tracer {
 public:
  // Its functions run on the tracer's thread, and each about a thread runs while that is stopped.
  class Listener {
   public:
    virtual ~Listener() = default;
    // Every thread is traced, and none is stopped.
    virtual void on_start(Tracer& /*tracer*/) {}
    virtual void on_new_thread(pid_t /*thread*/) {}
    virtual void on_thread_exit(pid_t /*thread*/) {}
    // Returns whether to go on tracing.
    virtual bool on_exec() { return false; }
    // Returns whether the signal was ours, so that the thread is not to get it.
    virtual bool on_signal(pid_t /*thread*/, const siginfo_t& /*info*/) { return false; }
    // While this is true, threads also stop at their system calls.
    virtual bool wants_system_calls() { return false; }
    virtual void on_leave() {}
  };

  // `listener` must outlive this. Throws Error, which names the cause, if tracing is refused.
  Tracer(pid_t pid, Listener& listener);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() { leave(); }

  // Runs `work` on the tracer's thread, and waits for it. Returns false if the tracer has left.
  bool call(const std::function<void()>& work);
  void leave();
  [[nodiscard]] bool has_left() const { return has_left_; }
  // The signal by which job control has stopped the process, or 0.
  [[nodiscard]] int stop_signal() const { return stop_signal_; }
  // Why it left, if that was a fault. Ask only once it has.
  [[nodiscard]] const std::string& failure() const { return failure_; }

  // The rest is for the tracer's thread.

  [[nodiscard]] const std::set<pid_t>& threads() const { return threads_; }
  static std::optional<ThreadRegisters> registers(pid_t thread);
  // A hint that the thread will stop again at about that time; 0 if not.
  void expect_stop(pid_t thread, std::uint64_t time_ns) { expected_stops_[thread] = time_ns; }
  // They stay stopped until the work that called this is done, or until `let_run`.
  std::vector<ThreadRegisters> stop_all();
  // Only for work that was given to `call`. Returns false if the process has ended.
  bool let_run(std::uint64_t time_ns);

 private:
  class Alarm;
  void wait_for_next(const Alarm& alarm);
  void run(std::promise<void> started);
  void seize_all();
  bool handle_next(bool waits);
  void handle_stop(pid_t thread, int status);

  pid_t pid_;
  Listener& listener_;
  std::set<pid_t> threads_;
  std::map<pid_t, std::uint64_t> expected_stops_;
  std::string failure_;
  bool is_done_ = false;
  std::atomic<const std::function<void()>*> work_{nullptr};
  std::atomic<bool> is_working_{false};
  std::atomic<int> stop_signal_{0};
  std::atomic<bool> has_left_{false};
  std::thread thread_;
};

// Why this process may not read or trace that one, and what would allow it.
std::string why_refused(pid_t pid);

}  // namespace evtool::target
