// State for each Haskell thread, made on first use. It stays at its address until it is erased.
#pragma once

#include <array>
#include <map>

#include "evtool/fields.hpp"

namespace evtool::query {

template <class State>
class PerThread {
 public:
  PerThread() = default;
  PerThread(const PerThread&) = delete;
  PerThread& operator=(const PerThread&) = delete;

  // Most events are about one of a few threads, which are found without a search.
  [[gnu::always_inline]] State& operator[](u32 id) {
    auto& [cached_id, cached] = recent_[id % recent_.size()];
    if (cached == nullptr || cached_id != id) [[unlikely]] {
      cached_id = id;
      cached = &search(id);
    }
    return *cached;
  }
  [[nodiscard]] const State* find(u32 id) const {
    const auto found = states_.find(id);
    return found != states_.end() ? &found->second : nullptr;
  }
  void erase(u32 id) {
    recent_[id % recent_.size()] = {};
    states_.erase(id);
  }

  [[nodiscard]] std::size_t size() const { return states_.size(); }
  // Pairs of an id and its state, in order of id.
  auto begin() { return states_.begin(); }
  auto end() { return states_.end(); }
  [[nodiscard]] auto begin() const { return states_.begin(); }
  [[nodiscard]] auto end() const { return states_.end(); }

 private:
  [[gnu::noinline]] State& search(u32 id) { return states_[id]; }

  std::map<u32, State> states_;
  std::array<std::pair<u32, State*>, 256> recent_{};
};

}  // namespace evtool::query
