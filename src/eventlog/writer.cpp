#include "evtool/writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "eventlog/layout.hpp"
#include "evtool/error.hpp"

namespace evtool {
namespace {

constexpr std::size_t full_block = std::size_t{1} << 20;

}  // namespace

Writer::Writer(ByteSink& sink, Header header)
    : sink_(sink), header_(std::move(header)), block_(full_block + 2 * largest_payload) {
  std::erase_if(header_.types, [](const EventType& type) {
    return type.id == block_marker_id && type.size != block_marker_payload;
  });
  header_.declare(block_marker_type());
  for (const EventType& type : header_.types) declare(type);
  sink_.write(header_.encode());
}

void Writer::declare(const EventType& type) {
  if (size_of(type.id)) return;
  header_.declare(type);
  if (type.id >= sizes_.size()) sizes_.resize(type.id + 1U);
  sizes_[type.id] = type.size;
}

void Writer::write(const RawEvent& event) {
  const auto size = size_of(event.id);
  if (!size || event.payload.size() > largest_payload ||
      (*size != variable_size && *size != event.payload.size())) {
    throw Error(fmt::format("an event of type {} with {} bytes does not match the header", event.id,
                            event.payload.size()));
  }
  enter_block({event.cap, event.process}, event.time_ns, event.time_ns);
  append(event.id, event.time_ns, event.payload);
}

void Writer::copy(const EncodedEvents& events, Place place) {
  if (events.bytes.size() > largest_payload) throw Error("too many encoded events at once");
  if (events.bytes.empty()) return;
  enter_block(place, events.first_ns, events.last_ns);
  used_ += events.bytes.copy(block_.data() + used_, events.bytes.size());
}

void Writer::enter_block(Place place, u64 first_ns, u64 last_ns) {
  if (used_ >= full_block || place_ != place) flush();
  if (used_ == 0) open_block(place, first_ns);
  first_ns_ = std::min(first_ns_, first_ns);
  last_ns_ = std::max(last_ns_, last_ns);
}

void Writer::open_block(Place place, u64 time_ns) {
  place_ = place;
  first_ns_ = last_ns_ = time_ns;
  used_ = block_marker_size;
  if (place_.process == 0) return;
  if (size_of(block_process_id) != variable_size) {
    throw Error("the header does not declare processes; start from standard_header()");
  }
  std::array<char, 4> process{};
  store_be(process.data(), place_.process);
  append(block_process_id, time_ns, {process.data(), process.size()});
}

void Writer::append(u16 id, u64 time_ns, std::string_view payload) {
  char* at = block_.data() + used_;
  store_be(at, id);
  store_be(at + 2, time_ns);
  at += event_prefix;
  if (sizes_[id] == variable_size) {
    store_be(at, static_cast<u16>(payload.size()));
    at += 2;
  }
  used_ = static_cast<std::size_t>(std::copy(payload.begin(), payload.end(), at) - block_.data());
}

void Writer::flush() {
  if (used_ == 0) return;
  char* at = block_.data();
  store_be(at, block_marker_id);
  store_be(at + 2, first_ns_);
  store_be(at + 10, static_cast<u32>(used_));
  store_be(at + 14, last_ns_);
  store_be(at + 22, place_.cap);
  sink_.write({at, std::exchange(used_, 0)});
}

void Writer::finish() {
  flush();
  sink_.write("\xff\xff");
}

}  // namespace evtool
