#include "record/outside/collection_watch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "record/heap/heap_copy.hpp"
#include "target/proc.hpp"

namespace evtool::record {

CollectionWatch::CollectionWatch(inspect::HaskellProcess& process,
                                 const target::MemorySource& source, TracerMessages& messages,
                                 agent::SnapshotOrders& orders, bool is_from_start)
    : process_(process),
      source_(source),
      messages_(messages),
      orders_(orders),
      clock_offset_ns_(static_cast<u64>(target::clock_offset_of(getpid()))),
      is_from_start_(is_from_start) {}

void CollectionWatch::add_thread(pid_t thread) { watch(thread, threads_[thread]); }

void CollectionWatch::remove_thread(pid_t thread) {
  check();
  take_times();
  threads_.erase(thread);
  if (!threads_.empty() || !last_allocated_bytes_) return;
  const u64 bytes = rts::allocated_since_collection(process_.memory, statistics_);
  if (bytes != *last_allocated_bytes_ && bytes != 0 &&
      last_number_ == rts::load_u32(process_.memory, statistics_ + rts::stats::gcs))
    messages_.put(message::FinalAllocation{bytes});
}

// Only while the collecting thread stands at the end of a collection does all Haskell code stand
// still.
void CollectionWatch::consider_snapshot(pid_t thread, int descriptor) {
  const auto found = threads_.find(thread);
  if (found == threads_.end() || !found->second.end ||
      found->second.end->descriptor() != descriptor || statistics_ == 0)
    return;
  const auto [live_bytes, heap_bytes] = rts::latest_heap_sizes(process_.memory, statistics_);
  const bool is_major =
      rts::load_u32(process_.memory, statistics_ + rts::stats::gc) == generations_->oldest();
  const agent::SnapshotReason reason = policy_.decide(orders_, live_bytes, heap_bytes, is_major);
  if (reason != agent::SnapshotReason::none)
    messages_.put(with_copy(
        {now_ns(), 0, reason,
         is_major ? snapshot_moment::after_major : snapshot_moment::after_minor, live_bytes},
        process_, source_));
}

void CollectionWatch::watch(pid_t thread, Watchpoints& points) {
  points = {};
  if (generations_ == nullptr || has_given_up_) return;
  const bool is_first = statistics_ == 0;
  points.start = Watchpoint::open(thread, generations_->start_marker(), rts::word_size,
                                  is_first ? agent::sample_signal : 0);
  points.end = Watchpoint::open(
      thread,
      is_first ? generations_->at(0) + rts::generation::collections : statistics_ + rts::stats::gcs,
      sizeof(u32), is_first ? 0 : agent::sample_signal);
  if (!points.end && errno != ESRCH)
    give_up(fmt::format("hardware watchpoints are not available ({})", std::strerror(errno)));
}

void CollectionWatch::watch_all() {
  take_times();
  for (auto& [thread, points] : threads_) watch(thread, points);
}

void CollectionWatch::take_times() {
  for (auto& [thread, points] : threads_) {
    if (points.start) points.start->take_times(start_times_);
    if (points.end) points.end->take_times(end_times_);
  }
}

void CollectionWatch::give_up(const std::string& why) {
  has_given_up_ = true;
  messages_.put(message::Lack{"GC records", why});
}

void CollectionWatch::check() {
  if (has_given_up_) return;
  bool has_found_more = false;
  if (generations_ == nullptr) {
    generations_ = process_.generations();
    if (generations_ == nullptr) return;
    has_found_more = true;
    last_number_ = is_from_start_ ? 0 : generations_->all_collections(process_.memory);
    messages_.put(message::EarlierCollections{last_number_, is_from_start_});
  }
  if (statistics_ == 0) {
    statistics_ = process_.statistics();
    has_found_more = has_found_more || statistics_ != 0;
    if (process_.lacks_statistics()) give_up("its runtime's statistics were not found");
  }
  if (has_found_more) watch_all();
  if (statistics_ != 0 && !has_given_up_) read_collection();
}

void CollectionWatch::read_collection() {
  target::RemoteMemory& memory = process_.memory;
  const u32 number = rts::load_u32(memory, statistics_ + rts::stats::gcs);
  // Once the generations have counted the next collection, its record may be half written.
  if (number <= last_number_ || number != generations_->all_collections(memory)) return;
  last_number_ = number;
  message::Collection found{number, now_ns(), {}};
  rts::read_gc_details(rts::read_latest_collection(memory, statistics_), process_.layout(),
                       process_.runtime().is_threaded(), found.details);
  // The memory of a process that has just been killed reads as zeros.
  if (rts::load_u32(memory, statistics_ + rts::stats::gcs) == 0) return;
  last_allocated_bytes_ = found.details.allocated_bytes;
  take_times();
  if (!end_times_.empty()) found.end_ns = std::ranges::max(end_times_) + clock_offset_ns_;
  end_times_.clear();
  u64 start_ns = 0;
  std::erase_if(start_times_, [&](u64 time_ns) {
    const bool is_past = time_ns + clock_offset_ns_ <= found.end_ns;
    if (is_past) start_ns = std::max(start_ns, time_ns + clock_offset_ns_);
    return is_past;
  });
  if (found.details.elapsed_ns == 0) {
    found.details.timed_from_outside = 1;
    found.details.elapsed_ns = start_ns != 0 ? found.end_ns - start_ns : 0;
  }
  messages_.put(found);
}

}  // namespace evtool::record
