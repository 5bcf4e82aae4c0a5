// Runs jobs on other cores and hands them back in order. A job is a class with `void run()`.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace evtool {

template <class Job>
class Pipeline {
 public:
  Pipeline() = default;
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  // These three belong to the owning thread.
  [[nodiscard]] bool empty() const { return slots_.empty(); }
  [[nodiscard]] bool full() const { return slots_.size() >= 2 * cores_ + 1; }

  void submit(std::unique_ptr<Job> job) {
    {
      const std::lock_guard lock(mutex_);
      slots_.push_back({std::move(job)});
    }
    // A lone job is not worth a thread.
    if (slots_.size() > 1 && workers_.size() + 1 < cores_) start_worker();
    changed_.notify_all();
  }

  // The oldest job, done. Rather than wait, the caller runs jobs too. Rethrows what the job threw.
  std::unique_ptr<Job> take() {
    std::unique_lock lock(mutex_);
    while (!slots_.front().done) {
      if (!run_one(lock)) changed_.wait(lock);
    }
    Slot slot = std::move(slots_.front());
    slots_.pop_front();
    --started_;
    if (slot.error) std::rethrow_exception(slot.error);
    return std::move(slot.job);
  }

 private:
  struct Slot {
    std::unique_ptr<Job> job;
    std::exception_ptr error = nullptr;
    bool done = false;
  };

  void start_worker() {
    try {
      workers_.emplace_back([this] {
        for (std::unique_lock lock(mutex_); !stopping_;) {
          if (!run_one(lock)) changed_.wait(lock);
        }
      });
    } catch (const std::system_error&) {
      cores_ = workers_.size() + 1;  // A limit on threads or memory costs only speed.
    }
  }

  bool run_one(std::unique_lock<std::mutex>& lock) {
    if (started_ == slots_.size()) return false;
    Slot& slot = slots_[started_++];
    lock.unlock();
    try {
      slot.job->run();
    } catch (...) {
      slot.error = std::current_exception();
    }
    lock.lock();
    slot.done = true;
    changed_.notify_all();
    return true;
  }

  // More would hold more memory, and wait on the one thread that takes the results.
  std::size_t cores_ = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Slot> slots_;
  std::size_t started_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace evtool
