// What one pass has learnt of a plain file's sound blocks. With it, a later pass reads only the
// blocks that hold an event which it wants.
#pragma once

#include "eventlog/block_batch.hpp"

namespace evtool {

struct BlockIndex {
  struct Part {
    u64 start;
    u64 end;
    KindSet kinds;
  };

  void add(const BlockBatch& batch) {
    KindSet kinds;
    for (const auto& [process, counts] : batch.process_counts) {
      process_counts[process].add(counts);
      for (std::size_t kind = 0; kind < kinds.size(); ++kind)
        kinds[kind] = kinds[kind] || counts.by_kind[kind] != 0;
    }
    parts.push_back({batch.start, batch.end, kinds});
    stretches.insert(stretches.end(), batch.stretches.begin(), batch.stretches.end());
  }

  std::vector<Part> parts;  // In file order, without gaps.
  CountsByProcess process_counts;
  std::vector<Stretch> stretches;  // Their layout is that of the pass which found them.
};

}  // namespace evtool
