// Every Haskell thread of a process. Each generation has a list, which grows only at its head until
// that generation is collected, so an update reads only what is new.
#pragma once

#include "inspect/haskell_process.hpp"

namespace evtool::inspect {

class ThreadLists {
 public:
  // `process` must outlive this, and its generations must have been found.
  explicit ThreadLists(HaskellProcess& process) : process_(process) {}

  // Returns false if a list is not sound, as happens when a collection begins meanwhile.
  bool update();
  // After an update that a collection may have overlapped, with the counts of collections now.
  void drop_changed();
  // Some of their threads may have finished. The oldest come first in each.
  [[nodiscard]] const std::vector<std::vector<Word>>& lists() const { return lists_; }
  // The lowest id of a thread that was made by forkIO. In the threaded runtime, that is the
  // timers'.
  [[nodiscard]] std::uint32_t first_forked_id() const { return first_forked_id_; }

 private:
  bool extend(std::vector<Word>& list, Word head);
  bool read_private_lists();
  [[nodiscard]] std::uint32_t collections_of(Word generation) const;

  HaskellProcess& process_;
  std::vector<std::vector<Word>> lists_;  // By generation, and then the non-moving collector's.
  std::vector<std::optional<std::uint32_t>> read_at_;  // What `collections_of` gave then.
  std::vector<Word> private_heads_;
  std::uint64_t heads_found_ns_ = 0;
  std::uint32_t first_forked_id_ = ~std::uint32_t{0};
};

}  // namespace evtool::inspect
