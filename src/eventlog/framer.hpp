// The reader's engine: splits a stream into events, follows blocks and restarts, and recovers
// from damage. Payloads are valid until the next event is asked for.
#pragma once

#include <deque>
#include <utility>

#include "eventlog/byte_window.hpp"
#include "eventlog/layout.hpp"
#include "evtool/reader.hpp"

namespace evtool {

class Framer {
 public:
  explicit Framer(std::unique_ptr<ByteSource> source);

  bool next(RawEvent& event);
  // Goes on between two blocks further on, where `source` begins.
  void resume_at(std::unique_ptr<ByteSource> source, u64 offset);

  // As `next` in a loop, but ordinary events in the middle of a block take a short path.
  template <class Visit>
  void for_each(Visit&& visit) {
    RawEvent event;
    while (next(event)) {
      visit(std::as_const(event));
      const std::string_view bytes = rest_of_block();
      const EventLayout::Slot* const slots = layout_->slots();
      const std::size_t id_limit = layout_->id_limit();
      const u64 latest_ns = latest_ns_;
      const u64 base = window_.offset();
      const u32 process = process_;
      const u16 cap = cap_;
      std::size_t at = 0;
      while (bytes.size() - at >= event_prefix + 2) {
        const char* const start = bytes.data() + at;
        const auto id = load_be<u16>(start);
        const auto time_ns = load_be<u64>(start + 2);
        if (id >= id_limit || time_ns - 1 >= latest_ns) [[unlikely]]
          break;
        const EventLayout::Slot slot = slots[id];
        std::size_t prefix = event_prefix;
        std::size_t size = slot.size;
        if (slot.form != EventLayout::Form::fixed) {
          if (slot.form != EventLayout::Form::variable) [[unlikely]]
            break;
          prefix += 2;
          size = load_be<u16>(start + event_prefix);
        }
        if (prefix + size > bytes.size() - at) [[unlikely]]
          break;
        visit(RawEvent{time_ns, {start + prefix, size}, base + at, process, cap, id, slot.kind});
        at += prefix + size;
      }
      window_.skip(at);
    }
  }

  // Layouts live as long as the framer. A restarted stream may bring a new one.
  [[nodiscard]] const EventLayout& layout() const { return *layout_; }
  [[nodiscard]] const std::deque<EventLayout>& layouts() const { return layouts_; }
  [[nodiscard]] Diagnostics& diagnostics() { return diagnostics_; }
  [[nodiscard]] u64 offset() const { return window_.offset(); }
  // Where the last bytes were that are not an ordinary event: a marker, a header or damage.
  [[nodiscard]] u64 framing_offset() const { return framing_offset_; }

 private:
  static constexpr u64 unbounded = ~u64{0};

  [[nodiscard]] std::string_view rest_of_block() const {
    return window_.bytes().substr(0, block_end_ - window_.offset());
  }
  std::size_t frame_next(RawEvent& event);
  [[nodiscard]] std::optional<std::string> implausible(const RawEvent& event,
                                                       std::size_t size) const;
  void enter_block();
  void leave_block();
  void read_data_end();
  void restart();
  void recover(u64 damage_offset, const std::string& cause);
  bool at_sound_block();
  bool finish();

  ByteWindow window_;
  Diagnostics diagnostics_;
  std::deque<EventLayout> layouts_;
  const EventLayout* layout_ = nullptr;
  u64 framing_offset_ = 0;
  u64 block_end_ = unbounded;
  u64 latest_ns_ = unbounded;
  u32 process_ = 0;
  u16 cap_ = no_cap;
  bool may_end_ = false;
  bool finished_ = false;
};

}  // namespace evtool
