// Time order for a stream that is still being written. Exact, prompt and bounded cannot all hold,
// since an idle capability may not flush until exit. The RTS flushes in bursts, so each burst is
// sorted on its own, and events older than one already delivered are counted as late.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "evtool/raw_event.hpp"

namespace evtool::decoding {

class LiveOrder {
 public:
  // Without `sorts`, it only keeps to the same budgets.
  LiveOrder(bool sorts, std::function<void(const RawEvent&)> deliver)
      : sorts_(sorts), deliver_(std::move(deliver)) {}

  // Returns whether the size or delay budget forced a release.
  bool add(const RawEvent& event) {
    const auto now = std::chrono::steady_clock::now();
    if (held_.empty()) deadline_ = now + longest_delay;
    held_.push_back({event, payloads_.size()});
    payloads_ += event.payload;
    if (now < deadline_ && payloads_.size() + held_.size() * sizeof(Held) < budget) return false;
    release();
    return true;
  }

  void release() {
    if (sorts_)
      std::ranges::stable_sort(held_, {}, [](const Held& held) { return held.event.time_ns; });
    for (Held& held : held_) {
      held.event.payload = {payloads_.data() + held.payload_at, held.event.payload.size()};
      if (sorts_ && held.event.time_ns < latest_ns_) ++late_;
      latest_ns_ = std::max(latest_ns_, held.event.time_ns);
      deliver_(held.event);
    }
    held_.clear();
    payloads_.clear();
  }

  [[nodiscard]] u64 late() const { return late_; }

 private:
  static constexpr std::size_t budget = std::size_t{16} << 20;
  static constexpr std::chrono::milliseconds longest_delay{200};
  struct Held {
    RawEvent event;
    std::size_t payload_at;
  };

  bool sorts_;
  std::function<void(const RawEvent&)> deliver_;
  std::vector<Held> held_;
  std::string payloads_;
  std::chrono::steady_clock::time_point deadline_;
  u64 latest_ns_ = 0;
  u64 late_ = 0;
};

}  // namespace evtool::decoding
