// Chooses the events of a run's pieces that make one log without repeats.
#pragma once

#include "base/interner.hpp"
#include "rewrite/pieces.hpp"

namespace evtool::rewrite {

class DuplicateFilter {
 public:
  // `run` must outlive the filter.
  explicit DuplicateFilter(const Run& run) : run_(run) {}

  // Call it for each piece in turn, before that piece's events.
  void begin_piece(std::size_t index);
  bool keeps(const RawEvent& event) { return run_.pieces.size() == 1 || is_new(event); }

 private:
  bool is_new(const RawEvent& event);
  bool is_new_definition(const RawEvent& event);

  const Run& run_;
  std::size_t index_ = 0;
  u64 covered_until_ns_ = 0;         // By the piece before.
  IntMap<std::size_t> first_piece_;  // By a definition's hash: the piece that brought it.
};

}  // namespace evtool::rewrite
