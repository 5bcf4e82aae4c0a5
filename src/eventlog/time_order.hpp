// A stable sort of a log by time, in bounded memory.
//
// The first pass notes the earliest time of each short stretch of the file. The second loads a
// stretch only when that time is reached, so it holds as many as overlap in time: about one per
// capability. Nothing is assumed about the order inside a block or between blocks.
#pragma once

#include <memory>
#include <vector>

#include "base/input.hpp"
#include "eventlog/framer.hpp"

namespace evtool {

class TimeOrder {
 public:
  static constexpr std::size_t default_budget = std::size_t{256} << 20;

  // `input` must be seekable, and with `framer` it must outlive this object. Past `budget` bytes
  // of loaded stretches, events are delivered late rather than held.
  TimeOrder(const Input& input, const Framer& framer, std::size_t budget = default_budget)
      : input_(input), framer_(framer), budget_(budget) {}

  // First pass. An event that is not added is still delivered if it lies between added ones.
  void add(const RawEvent& event) {
    const bool adjoins = event.offset - open_.offset < stretch_bytes && open_.size != 0 &&
                         event.cap == open_.cap && event.process == open_.process &&
                         framer_.framing_offset() < open_.offset;
    if (!adjoins) [[unlikely]]
      start_stretch(event);
    open_.earliest_ns = std::min(open_.earliest_ns, event.time_ns);
    const std::size_t prefix =
        event_prefix + ((*open_.layout)[event.id].size == variable_size ? 2 : 0);
    open_.size = static_cast<u32>(event.offset - open_.offset + prefix + event.payload.size());
  }

  // Second pass.
  template <class Visit>
  void for_each(Visit&& visit) {
    while (Cursor* cursor = next_cursor()) {
      const Key bound = bound_;
      const Stretch stretch = cursor->stretch;
      const Entry* entry = cursor->entries.data() + cursor->position;
      const Entry* const end = cursor->entries.data() + cursor->entries.size();
      if (entry->time_ns < last_ns_) ++late_;
      do {
        visit(RawEvent{entry->time_ns,
                       {cursor->bytes.data() + entry->payload_at, entry->payload_size},
                       stretch.offset + entry->at,
                       stretch.process,
                       stretch.cap,
                       entry->id,
                       (*stretch.layout)[entry->id].kind});
        ++entry;
      } while (entry != end && Key{entry->time_ns, stretch.offset} < bound);
      last_ns_ = entry[-1].time_ns;
      cursor->position = static_cast<std::size_t>(entry - cursor->entries.data());
    }
  }

  // How often time went backwards because the budget was spent.
  [[nodiscard]] u64 late() const { return late_; }

 private:
  static constexpr u64 stretch_bytes = 32 << 10;
  using Key = std::pair<u64, u64>;  // Time, then place in the file.

  struct Stretch {
    u64 earliest_ns = 0;
    u64 offset = 0;
    const Layout* layout = nullptr;
    u32 size = 0;
    u32 process = 0;
    u16 cap = no_cap;
    [[nodiscard]] Key key() const { return {earliest_ns, offset}; }
  };
  struct Entry {
    u64 time_ns;
    u16 at;
    u16 payload_at;
    u16 payload_size;
    u16 id;
  };
  struct Cursor {
    Stretch stretch;
    std::vector<char> bytes;
    std::vector<Entry> entries;
    std::size_t position = 0;
    [[nodiscard]] Key key() const { return {entries[position].time_ns, stretch.offset}; }
    [[nodiscard]] std::size_t cost() const {
      return sizeof(Cursor) + bytes.size() + entries.size() * sizeof(Entry);
    }
  };
  struct Waiting {
    Key key;
    std::unique_ptr<Cursor> cursor;
    bool operator<(const Waiting& other) const { return key > other.key; }
  };

  void start_stretch(const RawEvent& first);
  // The cursor with the earliest event, which may run until `bound_`.
  Cursor* next_cursor();
  std::unique_ptr<Cursor> load(const Stretch& stretch);
  void park(std::unique_ptr<Cursor> cursor);

  const Input& input_;
  const Framer& framer_;
  std::size_t budget_;
  Stretch open_;
  std::vector<Stretch> stretches_;
  std::size_t loaded_ = 0;
  std::size_t held_bytes_ = 0;
  std::vector<Waiting> heap_;
  std::unique_ptr<Cursor> current_;
  std::unique_ptr<Cursor> spare_;
  Key bound_;
  u64 bytes_done_ = 0;
  u64 last_ns_ = 0;
  u64 late_ = 0;
};

}  // namespace evtool
