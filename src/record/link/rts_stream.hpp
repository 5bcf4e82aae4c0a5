// One runtime's events, each exactly once: from its flushed blocks, and ahead of those from the
// buffers that it is still filling.
#pragma once

#include "eventlog/layout.hpp"
#include "record/link/channel_reader.hpp"

namespace evtool::record {

class RtsStream {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_rts_header(const Header& header, u64 origin_ns) = 0;
    virtual void on_rts_event(const RawEvent& event) = 0;
    // May take whole events from the start of `bytes`, in place of that. Returns their size.
    virtual std::size_t take_rts_events(const EventLayout& layout, std::string_view bytes,
                                        u16 cap) = 0;
  };
  enum class Reach : u8 {
    flushed,
    buffered,
    final,  // The process is dead, so what is not in the buffers now never will be.
  };

  void read(ChannelReader& reader, Reach reach, Listener& listener);
  u64 take_lost_bytes() { return std::exchange(lost_bytes_, 0); }

 private:
  // How much of a buffer's present filling has been delivered.
  struct Progress {
    u32 generation = 0;
    std::size_t delivered = 0;
  };
  void read_block(const agent::BlockRecord& block, std::string_view bytes, u64 origin_ns,
                  Listener& listener);
  void read_buffer(const ChannelReader& reader, std::size_t index, Reach reach, Listener& listener);

  std::optional<EventLayout> layout_;
  std::array<Progress, agent::most_buffers> progress_{};
  u64 lost_bytes_ = 0;
};

}  // namespace evtool::record
