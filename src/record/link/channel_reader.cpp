#include "record/link/channel_reader.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace evtool::record {
namespace {

using namespace agent;

// Memory is spent only on the pages that are used. Buffers past these are ordinary memory.
std::size_t buffers_wanted() {
  return std::min(most_buffers, 16 + 2 * static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF)));
}

}  // namespace

ChannelReader::ChannelReader() : fd_(memfd_create("evtool", MFD_CLOEXEC)) {
  const std::size_t size = sizeof(Channel) + buffers_wanted() * rts::event_buffer_size;
  if (fd_ && ftruncate(fd_.get(), static_cast<off_t>(size)) == 0) memory_ = map_shared(fd_, size);
  if (!memory_) throw_errno("cannot share memory with the program");
}

std::size_t ChannelReader::buffers_used() const {
  return std::min<std::size_t>(channel().buffers_used,
                               (size() - sizeof(Channel)) / rts::event_buffer_size);
}

void ChannelReader::read_records(
    const std::function<void(RecordKind, std::span<const uint64_t>)>& visit) {
  Channel& shared = channel();
  uint64_t at = shared.records_read;
  const uint64_t end = std::min(shared.records_reserved.load(), at + record_ring_words);
  while (at < end) {
    const uint64_t head = shared.records[at % record_ring_words].load(std::memory_order_acquire);
    const auto count = static_cast<uint32_t>(head);
    if (count == 0 || count > record_ring_words) break;  // Still being written.
    words_.resize(count);
    for (uint64_t& word : words_) {
      auto& slot = shared.records[at++ % record_ring_words];
      word = slot.load(std::memory_order_relaxed);
      slot.store(0, std::memory_order_relaxed);
    }
    shared.records_read.store(at, std::memory_order_release);
    visit(static_cast<RecordKind>(head >> 32), std::span(words_).subspan(1));
  }
}

void ChannelReader::read_blocks(
    const std::function<void(const BlockRecord&, std::string_view)>& visit) {
  Channel& shared = channel();
  const std::string_view ring(shared.events.data(), event_ring_size);
  std::string wrapped;
  const auto view = [&](uint64_t position, std::size_t size) -> std::string_view {
    const std::string_view first = ring.substr(position % event_ring_size, size);
    if (first.size() == size) return first;
    return wrapped.assign(first).append(ring.substr(0, size - first.size()));
  };
  uint64_t at = shared.events_read;
  const uint64_t end = std::min(shared.events_written.load(), at + event_ring_size);
  while (at + sizeof(BlockRecord) <= end) {
    BlockRecord block{};
    std::memcpy(&block, view(at, sizeof block).data(), sizeof block);
    at += sizeof block;
    if (block.size > end - at) break;
    visit(block, view(at, block.size));
    shared.events_read = at += block.size;
  }
}

std::string ChannelReader::unflushed(std::size_t buffer, std::size_t from) const {
  // No event holds a longer run of zeros than this.
  constexpr std::size_t longest_gap = 68 << 10;
  constexpr std::size_t step = 4096;
  static constexpr std::array<char, step> zeros{};
  const std::string_view bytes =
      std::string_view(channel().buffer(buffer), rts::event_buffer_size).substr(from);
  std::size_t end = 0;
  for (std::size_t at = 0; at < bytes.size() && at < end + longest_gap; at += step) {
    const std::string_view page = bytes.substr(at, step);
    if (std::memcmp(page.data(), zeros.data(), page.size()) != 0)
      end = at + page.find_last_not_of('\0') + 1;
  }
  // The writer goes forwards, so all before the byte just seen is there to copy.
  std::atomic_thread_fence(std::memory_order_acquire);
  return std::string(bytes.substr(0, end));
}

}  // namespace evtool::record
