// A stable sort of a log by time, in bounded memory.
//
// A first pass has noted the earliest time of each short stretch of the file. A stretch is loaded
// only when that time is reached, so as many are held as overlap in time: about one for each
// capability. Nothing is assumed about the order inside a block or between blocks.
#pragma once

#include "base/input.hpp"
#include "base/pipeline.hpp"
#include "eventlog/stretch.hpp"

namespace evtool {

class TimeOrder {
 public:
  static constexpr std::size_t default_budget = std::size_t{256} << 20;

  // `stretches` are in file order, and `input` must outlive this. Past `budget` bytes of loaded
  // stretches, events are delivered early rather than held.
  TimeOrder(const Input& input, std::vector<Stretch> stretches,
            std::size_t budget = default_budget);
  ~TimeOrder();

  template <class Visit>
  void for_each(Visit&& visit) {
    while (next_round()) {
      const Stretch* const stretches = stretches_.data();
      const Bytes* const bytes = bytes_.data();
      for (const Run part : round_) {
        for (std::size_t i = 0; i < part.size(); ++i) {
          // Another core may have read these bytes.
          const Entry ahead = part[std::min(i + 32, part.size() - 1)];
          __builtin_prefetch(bytes[ahead.stretch()].get() + ahead.at());
          const Entry entry = part[i];
          const Stretch& stretch = stretches[entry.stretch()];
          const char* const start = bytes[entry.stretch()].get() + entry.at();
          const auto id = load_be<u16>(start);
          visit(RawEvent{entry.time_ns,
                         {start + stretch.layout->prefix_of(id), entry.payload_size()},
                         stretch.offset + entry.at(),
                         stretch.process,
                         stretch.cap,
                         id,
                         (*stretch.layout)[id].kind});
        }
      }
    }
  }

  // How often time went backwards because the budget was spent.
  [[nodiscard]] u64 late() const { return late_; }

 private:
  // Ordered by time and then by place in the file.
  struct Entry {
    u64 time_ns;
    u64 place;

    [[nodiscard]] u32 stretch() const { return static_cast<u32>(place >> 32); }
    [[nodiscard]] u16 at() const { return static_cast<u16>(place >> 16); }
    [[nodiscard]] u16 payload_size() const { return static_cast<u16>(place); }
    // Without a branch, which merging would mispredict half the time. Times are below 2^63.
    bool operator<(const Entry& other) const {
      return time_ns < other.time_ns + (place < other.place ? 1 : 0);
    }
  };
  using Bytes = std::unique_ptr<char[]>;
  using Run = std::span<const Entry>;
  // The part of a stretch that a later round will deliver.
  struct Leftover {
    std::vector<Entry> entries;
    std::size_t next = 0;
    bool operator<(const Leftover& other) const {
      return other.entries[other.next] < entries[next];
    }
  };
  class Merger;
  class Load;

  bool next_round();
  void submit_loads();
  [[nodiscard]] Entry start_of(std::size_t position) const;

  const Input& input_;
  std::size_t budget_;
  std::vector<Stretch> stretches_;
  std::vector<Bytes> bytes_;  // By stretch, while it is loaded.
  std::vector<u32> by_time_;
  std::size_t submitted_ = 0;
  std::unique_ptr<Load> current_;
  std::unique_ptr<Merger> earlier_merger_;
  std::unique_ptr<Merger> merger_;
  std::vector<Leftover> leftovers_;  // A heap.
  std::vector<Leftover> finished_;   // The round may still point into them.
  std::vector<u32> spent_;
  std::array<Run, 2> round_;
  std::size_t held_bytes_ = 0;
  u64 bytes_done_ = 0;
  u64 last_ns_ = 0;
  u64 late_ = 0;
  Pipeline<Load> loads_;  // Last, so that its threads end first.
};

}  // namespace evtool
