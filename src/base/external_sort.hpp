// Sorts any number of small records by their `key()` in constant memory, spilling to a
// temporary file. Equal keys keep their order.
#pragma once

#include <algorithm>
#include <queue>
#include <span>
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
      for (std::size_t run = 0; run < runs_.size(); ++run) {
        if (refill(run)) waiting_.emplace(runs_[run].next->key(), run);
      }
      choose();
    }
    // Null at the end.
    [[nodiscard]] const Record* peek() const { return current_; }
    // Records come nearly sorted, so one run stays in front for long.
    void advance() {
      Run& run = runs_[front_];
      if (++run.next != run.end || refill(front_)) {
        current_ = run.next;
        const Head head{current_->key(), front_};
        if (waiting_.empty() || head < waiting_.top()) return;
        waiting_.push(head);
      }
      choose();
    }

   private:
    static constexpr std::size_t window_length = std::min<std::size_t>(run_length, 128);
    struct Run {
      std::vector<Record> window;
      const Record* next = nullptr;
      const Record* end = nullptr;
      std::size_t taken = 0;
    };
    using Head = std::pair<decltype(Record{}.key()), std::size_t>;

    // The last run is the one in memory. Returns false at a run's end.
    bool refill(std::size_t index) {
      Run& run = runs_[index];
      std::span<const Record> records =
          std::span(sort_.memory_).subspan(index == sort_.runs_ ? run.taken : 0);
      if (index != sort_.runs_) {
        run.window.resize(std::min(window_length, run_length - run.taken));
        read_at(sort_.file_.get(),
                {reinterpret_cast<char*>(run.window.data()), run.window.size() * sizeof(Record)},
                (index * run_length + run.taken) * sizeof(Record), file_name);
        records = run.window;
      }
      run.taken += records.size();
      run.next = records.data();
      run.end = run.next + records.size();
      return !records.empty();
    }
    void choose() {
      current_ = nullptr;
      if (waiting_.empty()) return;
      front_ = waiting_.top().second;
      waiting_.pop();
      current_ = runs_[front_].next;
    }

    const ExternalSort& sort_;
    std::vector<Run> runs_;
    std::priority_queue<Head, std::vector<Head>, std::greater<>> waiting_;
    std::size_t front_ = 0;
    const Record* current_ = nullptr;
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
