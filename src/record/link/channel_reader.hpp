// The recorder's end of one process's shared memory. The program can write anything there, so
// every index and size is checked.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "agent/protocol.hpp"
#include "base/shared_memory.hpp"

namespace evtool::record {

class ChannelReader {
 public:
  // Throws Error if the memory cannot be had.
  ChannelReader();
  ChannelReader(const ChannelReader&) = delete;
  ChannelReader& operator=(const ChannelReader&) = delete;
  ~ChannelReader() { channel().closed = true; }

  [[nodiscard]] agent::Channel& channel() const {
    return *reinterpret_cast<agent::Channel*>(memory_.get());
  }
  [[nodiscard]] std::size_t size() const { return memory_.get_deleter().size; }
  [[nodiscard]] std::size_t buffers_used() const;
  Fd take_descriptor() { return std::move(fd_); }

  void read_records(
      const std::function<void(agent::RecordKind, std::span<const std::uint64_t>)>& visit);
  void read_blocks(const std::function<void(const agent::BlockRecord&, std::string_view)>& visit);
  // A copy of a buffer from `from` to the last byte written so far.
  [[nodiscard]] std::string unflushed(std::size_t buffer, std::size_t from) const;

 private:
  Fd fd_;
  SharedMemory memory_;
  std::vector<std::uint64_t> words_;
};

}  // namespace evtool::record
