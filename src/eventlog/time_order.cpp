#include "eventlog/time_order.hpp"

#include <algorithm>
#include <numeric>

#include "evtool/error.hpp"

namespace evtool {

// Merges sorted runs in pairs. The result lasts until the next merge.
class TimeOrder::Merger {
 public:
  Run merge(std::vector<Run> runs) {
    std::erase_if(runs, [](Run run) { return run.empty(); });
    std::size_t total = 0;
    for (const Run run : runs) total += run.size();
    for (std::size_t side = 0; runs.size() > 1; side ^= 1) {
      if (space_[side].size() < total) space_[side].resize(total);
      Entry* out = space_[side].data();
      for (std::size_t i = 0; i < runs.size(); i += 2) {
        Entry* const begin = out;
        out = merge_two(runs[i], i + 1 < runs.size() ? runs[i + 1] : Run(), out);
        runs[i / 2] = {begin, out};
      }
      runs.resize((runs.size() + 1) / 2);
    }
    return runs.empty() ? Run() : runs[0];
  }

 private:
  static Entry* merge_two(Run left, Run right, Entry* out) {
    const Entry* a = left.data();
    const Entry* b = right.data();
    const Entry* const a_end = a + left.size();
    const Entry* const b_end = b + right.size();
    while (a != a_end && b != b_end) {
      const bool from_b = *b < *a;
      *out++ = *(from_b ? b : a);
      a += from_b ? 0 : 1;
      b += from_b ? 1 : 0;
    }
    return std::copy(b, b_end, std::copy(a, a_end, out));
  }

  std::array<std::vector<Entry>, 2> space_;
};

// Reads a few stretches and merges their events up to where the next load begins.
class TimeOrder::Load {
 public:
  explicit Load(TimeOrder& order) : order_(order) {}

  void run() {
    std::size_t most_entries = 0;
    for (const u32 index : stretches) most_entries += order_.stretches_[index].size / event_prefix;
    if (entries_.size() < most_entries) entries_.resize(most_entries);
    leftovers.clear();
    spent.clear();
    std::vector<Run> runs;
    Entry* begin = entries_.data();
    // In file order, the stretches of one block mostly continue each other and need no merging.
    std::vector<u32> in_file_order(stretches.begin(), stretches.end());
    std::ranges::sort(in_file_order);
    for (const u32 index : in_file_order) {
      Entry* const end = read(index, begin);
      Entry* const later = std::lower_bound(begin, end, bound);
      if (later == end) {
        spent.push_back(index);
      } else {
        leftovers.push_back({{later, end}});
      }
      if (begin == later) continue;
      if (!runs.empty() && begin[-1] < *begin) {
        runs.back() = {runs.back().data(), later};
      } else {
        runs.emplace_back(begin, later);
      }
      begin = later;
    }
    merged = merger_.merge(std::move(runs));
  }

  std::span<const u32> stretches;
  Entry bound{};
  Run merged;
  std::vector<Leftover> leftovers;
  std::vector<u32> spent;

 private:
  Entry* read(u32 index, Entry* const begin) {
    const Stretch& stretch = order_.stretches_[index];
    Bytes& owned = order_.bytes_[index] = std::make_unique_for_overwrite<char[]>(stretch.size);
    order_.input_.read_at({owned.get(), stretch.size}, stretch.offset);
    const std::string_view bytes(owned.get(), stretch.size);
    const EventLayout& layout = *stretch.layout;
    constexpr std::ptrdiff_t reach = 16;
    bool sorted = true;
    u64 latest_ns = 0;
    Entry* end = begin;
    for (std::size_t at = 0; at < bytes.size(); ++end) {
      RawEvent event;
      const std::size_t size = layout.frame({bytes.data() + at, bytes.size() - at}, event);
      if (size == 0 || at >= stretch_bytes)
        throw Error(order_.input_.name() + ": the file changed while it was being read");
      *end = {event.time_ns, u64{index} << 32 | at << 16 | event.payload.size()};
      at += size;
      if (event.time_ns >= latest_ns) [[likely]] {
        latest_ns = event.time_ns;
        continue;
      }
      // A backdated GC_END belongs a few places earlier; anything worse takes a full sort.
      for (Entry* place = end; place != begin && sorted && *place < place[-1]; --place) {
        std::swap(*place, place[-1]);
        sorted = end - place < reach;
      }
    }
    if (!sorted) std::sort(begin, end);
    return end;
  }

  TimeOrder& order_;
  std::vector<Entry> entries_;
  Merger merger_;
};

TimeOrder::TimeOrder(const Input& input, std::vector<Stretch> stretches, std::size_t budget)
    : input_(input),
      budget_(budget),
      stretches_(std::move(stretches)),
      bytes_(stretches_.size()),
      by_time_(stretches_.size()),
      earlier_merger_(std::make_unique<Merger>()),
      merger_(std::make_unique<Merger>()) {
  std::iota(by_time_.begin(), by_time_.end(), 0);
  std::ranges::stable_sort(by_time_, {}, [&](u32 index) { return stretches_[index].earliest_ns; });
}

TimeOrder::~TimeOrder() = default;

TimeOrder::Entry TimeOrder::start_of(std::size_t position) const {
  if (position >= by_time_.size()) return {u64{1} << 63, 0};
  return {stretches_[by_time_[position]].earliest_ns, u64{by_time_[position]} << 32};
}

void TimeOrder::submit_loads() {
  constexpr std::size_t load_bytes = 8 * stretch_bytes;
  while (!loads_.full() && submitted_ < by_time_.size()) {
    auto load = current_ ? std::move(current_) : std::make_unique<Load>(*this);
    const std::size_t first = submitted_;
    for (std::size_t size = 0; size < load_bytes && submitted_ < by_time_.size();)
      size += stretches_[by_time_[submitted_++]].size;
    load->stretches = std::span(by_time_).subspan(first, submitted_ - first);
    load->bound = start_of(submitted_);
    loads_.submit(std::move(load));
  }
}

bool TimeOrder::next_round() {
  for (const u32 index : spent_) {
    bytes_[index].reset();
    held_bytes_ -= stretches_[index].size;
  }
  spent_.clear();
  submit_loads();
  if (loads_.empty()) return false;
  current_ = loads_.take();
  spent_ = current_->spent;
  for (const u32 index : current_->stretches) {
    held_bytes_ += stretches_[index].size;
    bytes_done_ += stretches_[index].size;
  }
  input_.report_progress(bytes_done_);

  // Entries take about as much room as the bytes that they describe.
  const Entry bound = 2 * held_bytes_ > budget_ ? start_of(by_time_.size()) : current_->bound;
  std::vector<Leftover> touched = std::move(current_->leftovers);
  for (; !leftovers_.empty() && leftovers_.front().entries[leftovers_.front().next] < bound;
       leftovers_.pop_back()) {
    std::pop_heap(leftovers_.begin(), leftovers_.end());
    touched.push_back(std::move(leftovers_.back()));
  }
  std::vector<Run> runs;
  for (Leftover& leftover : touched) {
    const Run rest = Run(leftover.entries).subspan(leftover.next);
    leftover.next +=
        runs.emplace_back(rest.begin(), std::lower_bound(rest.begin(), rest.end(), bound)).size();
  }
  const Run earlier = earlier_merger_->merge(std::move(runs));
  // What comes after the earlier loads' events is in order already.
  const Run loaded = current_->merged;
  const auto rest = earlier.empty()
                        ? loaded.begin()
                        : std::lower_bound(loaded.begin(), loaded.end(), earlier.back());
  round_ = {merger_->merge({earlier, {loaded.begin(), rest}}), Run(rest, loaded.end())};
  finished_.clear();
  for (Leftover& leftover : touched) {
    if (leftover.next == leftover.entries.size()) {
      spent_.push_back(leftover.entries[0].stretch());
      finished_.push_back(std::move(leftover));
    } else {
      leftovers_.push_back(std::move(leftover));
      std::push_heap(leftovers_.begin(), leftovers_.end());
    }
  }
  for (const Run part : round_) {
    if (part.empty()) continue;
    late_ += part.front().time_ns < last_ns_ ? 1 : 0;
    last_ns_ = part.back().time_ns;
  }
  return true;
}

}  // namespace evtool
