#include "record/heap/heap_copy.hpp"

#include <unistd.h>

#include "base/clock.hpp"
#include "target/available_memory.hpp"

namespace evtool::record {

u64 largest_heap_for_snapshot(pid_t pid) {
  // The pages that the program rewrites, the copy, and the graph.
  constexpr u64 copies = 3;
  return std::max<u64>(
      std::min(target::available_memory_of(pid), target::available_memory_of(getpid())) / copies,
      1);
}

Snapshot with_copy(Snapshot snapshot, inspect::HaskellProcess& process,
                   const target::MemorySource& source) {
  try {
    snapshot.image = inspect::copy_heap(process, source);
  } catch (const Error& error) {
    snapshot.failure = error.what();
  }
  snapshot.pause_ns = now_ns() - snapshot.time_ns;
  return snapshot;
}

std::optional<Snapshot> copy_if_idle(
    target::Tracer& tracer, const target::MemorySource& source,
    const std::function<inspect::HaskellProcess*()>& find_process) {
  std::optional<Snapshot> snapshot;
  tracer.call([&] {
    inspect::HaskellProcess* process = find_process();
    if (process == nullptr || !process->has_known_layout() || !inspect::is_idle(*process)) return;
    const u64 start_ns = now_ns();
    tracer.stop_all();
    if (inspect::is_idle(*process)) snapshot = with_copy({start_ns}, *process, source);
  });
  return snapshot;
}

std::optional<Snapshot> copy_if_idle(pid_t pid) {
  try {
    const target::LiveProcess source(pid);
    inspect::HaskellProcess process(source);
    if (!inspect::is_idle(process)) return std::nullopt;
    target::Tracer::Listener passes_everything;
    target::Tracer tracer(pid, passes_everything);
    return copy_if_idle(tracer, source, [&] { return &process; });
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace evtool::record
