// The container's constants, and a header's sizes arranged for framing.
#pragma once

#include <vector>

#include "evtool/header.hpp"
#include "evtool/raw_event.hpp"
#include "evtool/wire.hpp"

namespace evtool {

inline constexpr std::string_view header_magic = "hdrbhetb";
inline constexpr u16 data_end_id = 0xffff;
inline constexpr u16 block_marker_id = 18;
inline constexpr u16 block_marker_payload = 14;
// Framing of evtool's own: it follows a block marker and names the block's process.
inline constexpr u16 block_process_id = 1001;
inline constexpr std::size_t event_prefix = 10;  // Id and time.
inline constexpr std::size_t block_marker_size = event_prefix + block_marker_payload;
inline constexpr std::size_t largest_payload = 0xffff;

inline EventType block_marker_type() {
  return {block_marker_id, block_marker_payload, "Block marker", ""};
}
inline EventType block_process_type() {
  return {block_process_id, variable_size, "evtool block_process", ""};
}

// No event has this type. Declaring it says that the log was made from a cut or damaged one.
inline constexpr u16 partial_source_id = 1007;
inline constexpr std::string_view partial_source_message =
    "the log was made from one that was cut short or damaged, so events are missing";
inline EventType partial_source_type() {
  return {partial_source_id, variable_size, "evtool partial_source", ""};
}

// No writer puts an event this long after its block's end, so such a time is garbage.
inline constexpr u64 block_time_slack_ns = 3600'000'000'000;
// Keeps sums and differences of times far from overflow. It is 146 years.
inline constexpr u64 latest_possible_ns = u64{1} << 62;

struct BlockMarker {
  // `at` must hold `block_marker_size` bytes.
  explicit BlockMarker(const char* at)
      : start_ns(load_be<u64>(at + 2)),
        size(load_be<u32>(at + 10)),
        end_ns(load_be<u64>(at + 14)),
        cap(load_be<u16>(at + 22)) {}
  // A writer that died before it closed the block leaves the size and end time at 0.
  [[nodiscard]] u64 latest_plausible_ns() const {
    return end_ns != 0 && end_ns < latest_possible_ns - block_time_slack_ns
               ? end_ns + block_time_slack_ns
               : latest_possible_ns;
  }

  u64 start_ns;
  u32 size;  // From the marker's first byte.
  u64 end_ns;
  u16 cap;
};

class EventLayout {
 public:
  enum class Form : u8 { undeclared, framing, ipe, variable, fixed };
  struct Slot {
    u16 size = 0;
    Kind kind = unknown_kind;
    Form form = Form::undeclared;
    u8 padding[3] = {};  // A power-of-two stride keeps a multiply out of the framing loop.
  };

  explicit EventLayout(Header header);

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] const Slot* slots() const { return slots_.data(); }
  // Only valid for a declared id.
  [[nodiscard]] const Slot& operator[](u16 id) const { return slots_[id]; }
  [[nodiscard]] std::size_t prefix_of(u16 id) const {
    return event_prefix + (slots_[id].size == variable_size ? 2 : 0);
  }
  [[nodiscard]] std::size_t id_limit() const { return slots_.size(); }
  [[nodiscard]] bool declares(u16 id) const {
    return id < slots_.size() && slots_[id].form != Form::undeclared;
  }

  // Fills in id, kind, time and payload of the event at the start of `bytes`, and returns its
  // size. Returns 0 if it is undeclared or does not end within `bytes`.
  std::size_t frame(std::string_view bytes, RawEvent& event) const {
    if (bytes.size() < event_prefix) return 0;
    event.id = load_be<u16>(bytes.data());
    if (!declares(event.id)) return 0;
    const Slot& slot = slots_[event.id];
    std::size_t start = event_prefix;
    std::size_t size = slot.size;
    if (slot.size == variable_size) {
      start += 2;
      if (bytes.size() < start) return 0;
      size = load_be<u16>(bytes.data() + event_prefix);
      if (slot.form == Form::ipe) size = true_ipe_size(bytes.substr(start), size);
    }
    if (bytes.size() - start < size) return 0;
    event.kind = slot.kind;
    event.time_ns = load_be<u64>(bytes.data() + 2);
    event.payload = {bytes.data() + start, size};
    return start + size;
  }

 private:
  static std::size_t true_ipe_size(std::string_view payload, std::size_t stated);

  Header header_;
  std::vector<Slot> slots_;
};

}  // namespace evtool
