#include "record/process/allocation_weights.hpp"

#include "base/clock.hpp"
#include "base/units.hpp"

namespace evtool::record {

u64 AllocationWeights::Samples::counted_bytes() const {
  u64 sum = 0;
  for (std::size_t i = 0; i < counted; ++i) sum += all[i].bytes;
  return sum;
}

void AllocationWeights::add(agent::RecordKind kind, const RawSample& sample,
                            std::span<const u64> stack, u64 bytes) {
  constexpr u64 largest = u64{1} << 40;
  Samples& samples = kind == agent::RecordKind::large_allocation    ? large_
                     : kind == agent::RecordKind::pinned_allocation ? pinned_
                                                                    : small_;
  samples.all.push_back({sample, {stack.begin(), stack.end()}, std::clamp<u64>(bytes, 1, largest)});
}

void AllocationWeights::add_collection(u64 time_ns, u64 allocated_bytes, u64 nursery_bytes,
                                       u64 uncounted_bytes) {
  u64 large_bytes = 0;
  for (std::size_t i = large_.counted; i < large_.all.size(); ++i)
    large_bytes += large_.all[i].bytes;
  for (Samples* samples : {&small_, &pinned_, &large_}) samples->counted = samples->all.size();
  const u64 small_bytes = std::min(nursery_bytes + uncounted_bytes,
                                   allocated_bytes - std::min(allocated_bytes, large_bytes));
  seen_large_bytes_ += large_bytes;
  small_bytes_ += small_bytes;
  other_bytes_ += allocated_bytes - small_bytes;
  if (large_watched_ns_ && *large_watched_ns_ <= collected_ns_) {
    watched_other_bytes_ += allocated_bytes - small_bytes;
    watched_large_bytes_ += large_bytes;
  }
  collected_ns_ = time_ns;
  if (time_ns - settled_ns_ > second_ns / 2 && settled_ns_ != 0) settle(true);
  if (settled_ns_ == 0) settled_ns_ = time_ns;
}

u64 AllocationWeights::share_out(Samples& samples, u64 bytes, std::size_t kept) {
  u64 shares_left = samples.counted_bytes();
  const std::size_t written = samples.counted - std::min(samples.counted, kept);
  for (std::size_t i = 0; i < written; ++i) {
    Waiting& waiting = samples.all[i];
    const u64 own = waiting.bytes == shares_left
                        ? bytes
                        : std::min(bytes, static_cast<u64>(static_cast<double>(bytes) *
                                                           ratio(waiting.bytes, shares_left)));
    shares_left -= waiting.bytes;
    bytes -= own;
    waiting.sample.weight = SampleWeight{measure_code::alloc, own};
    if (own != 0) next_.add(waiting.sample, waiting.stack);
  }
  samples.all.erase(samples.all.begin(),
                    samples.all.begin() + static_cast<std::ptrdiff_t>(written));
  samples.counted -= written;
  return bytes;
}

void AllocationWeights::write_unplaced(u64 bytes, rts::Activity activity) {
  if (bytes != 0)
    next_.add({.time_ns = collected_ns_,
               .activity = activity,
               .weight = SampleWeight{measure_code::alloc, bytes}},
              {});
}

// With `keeps_some`, the last few samples of each kind wait, as the bytes of a stretch without any
// need a place.
void AllocationWeights::settle(bool keeps_some) {
  settled_ns_ = collected_ns_;
  if (watched_other_bytes_ != 0) {
    large_share_ = std::min(1.0, ratio(watched_large_bytes_, watched_other_bytes_));
    knows_large_share_ = true;
  }
  watched_large_bytes_ = watched_other_bytes_ = 0;
  const u64 estimate = static_cast<u64>(large_share_ * static_cast<double>(other_bytes_));
  const u64 large_bytes =
      std::min(other_bytes_, std::max(estimate, std::exchange(seen_large_bytes_, 0)));
  const u64 rest_bytes = std::exchange(other_bytes_, 0) - large_bytes;
  const u64 pinned_bytes = knows_large_share_ && pinned_.counted != 0
                               ? rest_bytes
                               : std::min(rest_bytes, pinned_.counted_bytes());
  constexpr std::size_t some = 8;
  const std::size_t kept = keeps_some ? some : 0;
  write_unplaced(rest_bytes - pinned_bytes, rts::Activity::large_or_pinned);
  small_bytes_ = share_out(small_, small_bytes_, kept);
  pinned_bytes_ = share_out(pinned_, pinned_bytes_ + pinned_bytes, kept);
  large_bytes_ = share_out(large_, large_bytes_ + large_bytes, kept);
  if (keeps_some) return;
  write_unplaced(std::exchange(small_bytes_, 0), rts::Activity::unsampled);
  write_unplaced(std::exchange(pinned_bytes_, 0) + std::exchange(large_bytes_, 0),
                 rts::Activity::large_or_pinned);
}

void AllocationWeights::flush(bool is_last) {
  settle(false);
  if (!is_last) return;
  for (Samples* samples : {&small_, &pinned_, &large_}) {
    samples->counted = samples->all.size();
    share_out(*samples, samples->counted_bytes(), 0);
  }
}

}  // namespace evtool::record
