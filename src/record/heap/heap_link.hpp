// One process's heap snapshots: it copies the agent's clones, folds every copy, and writes the
// results.
#pragma once

#include "base/mailbox.hpp"
#include "record/heap/snapshot_queue.hpp"
#include "record/process/process_writers.hpp"

namespace evtool::record {

class HeapLink {
 public:
  // `out` must outlive this.
  explicit HeapLink(ProcessWriters& out);

  // `hold` keeps the clone alive until it is dropped.
  void add_clone(Snapshot snapshot, pid_t clone, std::shared_ptr<const void> hold);
  void add_copy(Snapshot snapshot);

  // Tells whoever sees the collections how large a heap there is memory for, and writes what is
  // ready.
  void read(agent::SnapshotOrders* orders);
  bool is_working() { return !copying_.is_empty() || !folding_.is_empty(); }
  // Waits for those that are under way.
  void finish();

 private:
  void write(const Snapshot& snapshot);

  ProcessWriters& out_;
  u64 memory_read_ns_ = 0;
  bool has_failed_ = false;
  Mailbox<Snapshot> ready_;
  SnapshotQueue folding_;
  SnapshotQueue copying_;
};

}  // namespace evtool::record
