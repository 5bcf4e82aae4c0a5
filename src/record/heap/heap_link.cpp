#include "record/heap/heap_link.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "record/heap/heap_copy.hpp"
#include "target/proc.hpp"

namespace evtool::record {

HeapLink::HeapLink(ProcessWriters& out)
    : out_(out),
      folding_([this](Snapshot done) { ready_.put(std::move(done)); }),
      copying_([this](Snapshot copied) { add_copy(std::move(copied)); }) {}

void HeapLink::add_clone(Snapshot snapshot, pid_t clone, std::shared_ptr<const void> hold) {
  target::offer_to_oom_killer(clone);
  copying_.add(std::move(snapshot), [clone, held = std::move(hold)](Snapshot& own) {
    const target::LiveProcess source(clone);
    inspect::HaskellProcess process(source);
    own.image = inspect::copy_heap(process, source);
  });
}

void HeapLink::add_copy(Snapshot snapshot) {
  folding_.add(std::move(snapshot),
               [](Snapshot& own) { own.folded = inspect::fold_heap(std::move(own.image)); });
}

void HeapLink::read(agent::SnapshotOrders* orders) {
  for (const Snapshot& snapshot : ready_.take_all()) write(snapshot);
  if (orders == nullptr) return;
  if (orders->was_short_of_memory.exchange(false))
    out_.log.series().warn(fmt::format(
        "there was too little memory for some heap snapshots of {}, so its peak may be missed",
        out_.log.identity().name()));
  if (has_failed_ || out_.log.series().file() == nullptr) {
    orders->largest_heap_bytes = 0;
  } else if (orders->largest_heap_bytes == 0 || now_ns() - memory_read_ns_ > second_ns / 10) {
    memory_read_ns_ = now_ns();
    orders->largest_heap_bytes = largest_heap_for_snapshot(out_.log.identity().pid);
  }
}

void HeapLink::finish() {
  copying_.wait_until_empty();
  folding_.wait_until_empty();
  read(nullptr);
}

void HeapLink::write(const Snapshot& snapshot) {
  LogSeries& series = out_.log.series();
  if (!snapshot.failure.empty()) {
    has_failed_ = true;
    return series.warn(
        fmt::format("no heap snapshot of {}: {}", out_.log.identity().name(), snapshot.failure));
  }
  if (series.file() == nullptr) return;
  const inspect::FoldedHeap& heap = snapshot.folded;
  const inspect::HeapAmount& all = heap.groups[0].retained;
  const auto write_event = [&](const auto& event) { out_.log.write(snapshot.time_ns, event); };
  write_event(HeapSnapshot{snapshot.reason == agent::SnapshotReason::request, snapshot.moment,
                           all.objects, all.bytes, snapshot.runtime_live_bytes,
                           heap.unsound_pointers, snapshot.pause_ns, heap.groups.size()});
  std::vector<bool> has_group(heap.kinds.size());
  for (const inspect::FoldedGroup& group : heap.groups) has_group[group.kind] = true;
  for (u32 id = 0; id < heap.kinds.size(); ++id) {
    const inspect::ObjectKind& kind = heap.kinds[id];
    const inspect::HeapAmount& amount = heap.census[id];
    if (amount.objects == 0 && !has_group[id]) continue;
    write_event(HeapKind{id, kind.role, kind.closure_type, out_.writer.frame_id(kind.code),
                         amount.objects, amount.bytes, amount.waste_bytes,
                         std::string_view(kind.name)});
  }
  for (const inspect::FoldedGroup& group : heap.groups) {
    HeapGroup event{group.parent,
                    group.kind,
                    group.members,
                    group.own.bytes,
                    group.retained.objects,
                    group.retained.bytes,
                    group.retained.waste_bytes,
                    {}};
    for (const u32 owner : group.owners) event.owners.emplace_back(owner);
    write_event(event);
  }
  ++series.result.totals.snapshots;
}

}  // namespace evtool::record
