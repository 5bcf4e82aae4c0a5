// A set of numbers that is small as long as most of its members are consecutive.
#pragma once

#include <cstdint>
#include <map>

namespace evtool {

class NumberRanges {
 public:
  [[nodiscard]] bool contains(std::uint32_t number) const {
    return first_absent_from(number) != number;
  }

  [[nodiscard]] std::uint64_t first_absent_from(std::uint32_t number) const {
    const auto after = ends_.upper_bound(number);
    return after != ends_.begin() && number < std::prev(after)->second ? std::prev(after)->second
                                                                       : number;
  }

  void insert(std::uint32_t number) {
    auto after = ends_.upper_bound(number);
    const bool extends = after != ends_.begin() && std::prev(after)->second >= number;
    if (extends && std::prev(after)->second > number) return;
    const auto range = extends ? std::prev(after) : ends_.emplace_hint(after, number, 0);
    range->second = std::uint64_t{number} + 1;
    if (after == ends_.end() || after->first != range->second) return;
    range->second = after->second;
    ends_.erase(after);
  }

  // Removes `count` numbers from `first` on, which must all be members.
  void erase(std::uint32_t first, std::uint32_t count) {
    const auto range = std::prev(ends_.upper_bound(first));
    if (std::uint64_t{first} + count < range->second) ends_[first + count] = range->second;
    range->second = first;
    if (range->first == first) ends_.erase(range);
  }

 private:
  std::map<std::uint32_t, std::uint64_t>
      ends_;  // From each range's first number to one past its last.
};

}  // namespace evtool
