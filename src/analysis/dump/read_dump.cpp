#include "analysis/dump/read_dump.hpp"

#include <set>

#include "query/scan.hpp"

namespace evtool::analysis {

namespace {

struct DumpReader {
  void on(const RawEvent& /*raw*/, const ThreadLabel& e) { labels[e.thread] = e.text; }

  void on(const RawEvent& raw, const ThreadDump& e) {
    if (!window.contains(raw.time_ns)) return;
    processes.insert(raw.process);
    if (dump.exists && std::pair(raw.process, raw.time_ns) < std::pair(dump.process, dump.time_ns))
      return;
    dump.exists = true;
    dump.process = raw.process;
    dump.time_ns = raw.time_ns;
    dump.stated_threads = e.threads;
    dump.reason = e.reason;
    dump.threads.clear();
  }

  void on(const RawEvent& raw, const DumpedThread& e) {
    if (dump.exists && raw.process == dump.process && raw.time_ns == dump.time_ns)
      dump.threads.push_back({e.thread, e.activity, e.stack_state, e.stack, e.waits_for,
                              std::string(e.label), std::string(e.blocked_on)});
  }

  LoggedDump& dump;
  model::Interval window;
  std::set<u32> processes = {};
  IntMap<std::string> labels = {};
};

}  // namespace

const LoggedThread* LoggedDump::find(u32 id) const {
  const auto found = std::ranges::lower_bound(threads, id, {}, &LoggedThread::id);
  return id != 0 && found != threads.end() && found->id == id ? &*found : nullptr;
}

std::vector<std::vector<const LoggedThread*>> LoggedDump::deadlocks() const {
  std::vector<std::vector<const LoggedThread*>> cycles;
  std::vector<bool> is_seen(threads.size());
  for (const LoggedThread& start : threads) {
    std::vector<const LoggedThread*> path;
    const LoggedThread* at = &start;
    for (; at != nullptr && !is_seen[static_cast<std::size_t>(at - threads.data())];
         at = find(at->waits_for)) {
      is_seen[static_cast<std::size_t>(at - threads.data())] = true;
      path.push_back(at);
    }
    path.erase(path.begin(), std::ranges::find(path, at));
    if (path.empty()) continue;
    std::ranges::rotate(path, std::ranges::min_element(path));
    cycles.push_back(std::move(path));
  }
  return cycles;
}

LoggedDump read_dump(query::Log& log) {
  const query::LogView view = query::select(log, query::Scope::all_processes);
  LoggedDump dump;
  DumpReader reader{dump, view.window};
  dump.scanned = query::scan(view, reader, dump.frames);
  std::ranges::stable_sort(dump.threads, {}, &LoggedThread::id);
  // Before GHC 9.6, only the runtime's events have the labels.
  for (LoggedThread& thread : dump.threads) {
    if (const auto label = reader.labels.find(thread.id);
        thread.label.empty() && label != reader.labels.end())
      thread.label = label->second;
  }
  reader.processes.erase(dump.process);
  dump.other_processes.assign(reader.processes.begin(), reader.processes.end());
  return dump;
}

}  // namespace evtool::analysis
