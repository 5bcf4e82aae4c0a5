// Sorts any number of small records by their `key()` in constant memory, spilling to a
// temporary file. Equal keys keep their order.
#pragma once

#include <algorithm>
#include <queue>
#include <type_traits>
#include <vector>

#include "base/fd.hpp"

namespace evtool {

template <class Record, std::size_t RunBytes = std::size_t{2} << 20>
class ExternalSort {
  static_assert(std::is_trivially_copyable_v<Record>);
  static constexpr std::size_t run_length = RunBytes / sizeof(Record);

 public:
  void push(const Record& record) {
    if (memory_.size() == run_length) spill();
    memory_.push_back(record);
  }
  [[nodiscard]] std::size_t size() const { return runs_ * run_length + memory_.size(); }

  // Yields the records in order. The sort must outlive it and take no more records meanwhile.
  class Cursor {
   public:
    explicit Cursor(ExternalSort& sort) : sort_(sort), runs_(sort.runs_ + 1) {
      sort.sort_memory();
      for (std::size_t run = 0; run < runs_.size(); ++run) enqueue(run);
    }
    // Null at the end.
    [[nodiscard]] const Record* peek() const {
      return heads_.empty() ? nullptr : &current(heads_.top().second);
    }
    void advance() {
      const std::size_t run = heads_.top().second;
      heads_.pop();
      ++runs_[run].next;
      enqueue(run);
    }

   private:
    static constexpr std::size_t window_length = std::min<std::size_t>(run_length, 128);
    struct Run {
      std::vector<Record> window;
      std::size_t next = 0;
    };
    using Head = std::pair<decltype(Record{}.key()), std::size_t>;

    [[nodiscard]] bool in_memory(std::size_t run) const { return run == sort_.runs_; }
    [[nodiscard]] const Record& current(std::size_t run) const {
      const std::size_t next = runs_[run].next;
      return in_memory(run) ? sort_.memory_[next] : runs_[run].window[next % window_length];
    }
    void enqueue(std::size_t run) {
      auto& [window, next] = runs_[run];
      if (next == (in_memory(run) ? sort_.memory_.size() : run_length)) return;
      if (!in_memory(run) && next % window_length == 0) {
        window.resize(window_length);
        read_at(sort_.file_.get(),
                {reinterpret_cast<char*>(window.data()), window_length * sizeof(Record)},
                (run * run_length + next) * sizeof(Record), file_name);
      }
      heads_.emplace(current(run).key(), run);
    }

    const ExternalSort& sort_;
    std::vector<Run> runs_;
    std::priority_queue<Head, std::vector<Head>, std::greater<>> heads_;
  };

  // May be called more than once.
  template <class Visit>
  void for_each(Visit&& visit) {
    for (Cursor cursor(*this); cursor.peek() != nullptr; cursor.advance()) visit(*cursor.peek());
  }

 private:
  static constexpr const char* file_name = "a working file in TMPDIR";

  void sort_memory() {
    const auto earlier = [](const Record& a, const Record& b) { return a.key() < b.key(); };
    if (!std::is_sorted(memory_.begin(), memory_.end(), earlier)) {
      std::stable_sort(memory_.begin(), memory_.end(), earlier);
    }
  }

  void spill() {
    sort_memory();
    if (!file_) file_ = temporary_file();
    write_all(file_.get(), {reinterpret_cast<char*>(memory_.data()), run_length * sizeof(Record)},
              file_name);
    memory_.clear();
    ++runs_;
  }

  std::vector<Record> memory_;
  Fd file_;
  std::size_t runs_ = 0;
};

}  // namespace evtool
