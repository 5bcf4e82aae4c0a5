// Hands items from one thread to another, which never waits for them.
#pragma once

#include <mutex>
#include <utility>
#include <vector>

namespace evtool {

template <class Item>
class Mailbox {
 public:
  void put(Item item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
  }

  std::vector<Item> take_all() {
    const std::lock_guard lock(mutex_);
    return std::exchange(items_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Item> items_;
};

}  // namespace evtool
