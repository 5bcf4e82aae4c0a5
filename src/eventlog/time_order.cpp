#include "eventlog/time_order.hpp"

#include <algorithm>

namespace evtool {

void TimeOrder::start_stretch(const RawEvent& first) {
  if (open_.size != 0) stretches_.push_back(open_);
  open_ = {first.time_ns, first.offset, &framer_.layout(), 0, first.process, first.cap};
}

std::unique_ptr<TimeOrder::Cursor> TimeOrder::load(const Stretch& stretch) {
  auto cursor = spare_ ? std::move(spare_) : std::make_unique<Cursor>();
  cursor->stretch = stretch;
  cursor->position = 0;
  cursor->bytes.resize(stretch.size);
  input_.read_at(cursor->bytes, stretch.offset);
  input_.report_progress(bytes_done_ += stretch.size);

  std::vector<Entry>& entries = cursor->entries;
  entries.clear();
  const std::string_view bytes(cursor->bytes.data(), cursor->bytes.size());
  const auto earlier = [](const Entry& a, const Entry& b) { return a.time_ns < b.time_ns; };
  constexpr std::size_t reach = 16;
  bool sorted = true;
  RawEvent event;
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t size = stretch.layout->frame({bytes.data() + at, bytes.size() - at}, event);
    if (size == 0) throw Error(input_.name() + ": the file changed while it was being read");
    const Entry entry{event.time_ns, static_cast<u16>(at),
                      static_cast<u16>(event.payload.data() - bytes.data()),
                      static_cast<u16>(event.payload.size()), event.id};
    at += size;
    // A backdated GC_END belongs a few places earlier; anything worse takes a full sort.
    std::size_t place = entries.size();
    entries.push_back(entry);
    for (; place > 0 && sorted && earlier(entry, entries[place - 1]); --place) {
      std::swap(entries[place], entries[place - 1]);
      sorted = entries.size() - place < reach;
    }
  }
  if (!sorted) std::stable_sort(entries.begin(), entries.end(), earlier);
  held_bytes_ += cursor->cost();
  return cursor;
}

void TimeOrder::park(std::unique_ptr<Cursor> cursor) {
  if (cursor->position == cursor->entries.size()) {
    held_bytes_ -= cursor->cost();
    spare_ = std::move(cursor);
    return;
  }
  const Key key = cursor->key();
  heap_.push_back({key, std::move(cursor)});
  std::push_heap(heap_.begin(), heap_.end());
}

TimeOrder::Cursor* TimeOrder::next_cursor() {
  if (open_.size != 0) [[unlikely]] {
    stretches_.push_back(std::exchange(open_, {}));
    std::ranges::sort(stretches_, {}, &Stretch::key);
  }
  if (current_) park(std::move(current_));
  const auto may_load = [&] {
    return loaded_ < stretches_.size() && (heap_.empty() || held_bytes_ < budget_);
  };
  while (may_load() && (heap_.empty() || stretches_[loaded_].key() < heap_.front().key)) {
    park(load(stretches_[loaded_++]));
  }
  if (heap_.empty()) return nullptr;
  bound_ = may_load() ? stretches_[loaded_].key() : Key{~u64{0}, 0};
  std::pop_heap(heap_.begin(), heap_.end());
  current_ = std::move(heap_.back().cursor);
  heap_.pop_back();
  if (!heap_.empty()) bound_ = std::min(bound_, heap_.front().key);
  return current_.get();
}

}  // namespace evtool
