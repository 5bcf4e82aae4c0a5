// Reads the record of each collection of a traced process. A watchpoint stops the collecting thread
// as the runtime counts a collection, and another notes when it began. The runtime's statistics can
// be found only after the first collection, so until then it is the second that stops the thread.
#pragma once

#include <map>

#include "record/outside/tracer_messages.hpp"
#include "record/perf/watchpoint.hpp"

namespace evtool::record {

class CollectionWatch {
 public:
  // All must outlive this. The process's layout must be known.
  CollectionWatch(inspect::HaskellProcess& process, const target::MemorySource& source,
                  TracerMessages& messages, agent::SnapshotOrders& orders, bool is_from_start);

  void add_thread(pid_t thread);
  void remove_thread(pid_t thread);
  [[nodiscard]] bool has_found_heap() const { return generations_ != nullptr; }
  [[nodiscard]] bool has_found_statistics() const { return statistics_ != 0; }
  // Call it at every stop that may be a watchpoint's, as two signals can merge into one.
  void check();
  // Call it after `check` if the thread stopped at this descriptor's watchpoint.
  void consider_snapshot(pid_t thread, int descriptor);

 private:
  struct Watchpoints {
    std::optional<Watchpoint> start;
    std::optional<Watchpoint> end;
  };

  void watch(pid_t thread, Watchpoints& points);
  void watch_all();
  void take_times();
  void read_collection();
  void give_up(const std::string& why);

  inspect::HaskellProcess& process_;
  const target::MemorySource& source_;
  TracerMessages& messages_;
  agent::SnapshotOrders& orders_;
  agent::SnapshotPolicy policy_;
  const rts::Generations* generations_ = nullptr;
  rts::Word statistics_ = 0;
  std::map<pid_t, Watchpoints> threads_;
  std::vector<u64> start_times_;
  std::vector<u64> end_times_;
  u64 clock_offset_ns_;
  std::optional<u64> last_allocated_bytes_;
  u32 last_number_ = 0;
  bool is_from_start_;
  bool has_given_up_ = false;
};

}  // namespace evtool::record
