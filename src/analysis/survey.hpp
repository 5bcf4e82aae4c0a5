// A first look at a log: its processes, its extent and its markers.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "evtool/events.hpp"
#include "model/interval.hpp"

namespace evtool {

struct ProcessInfo {
  std::optional<u32> pid;
  std::optional<u32> parent_pid;
  std::string name;
  std::string rts;
  std::vector<std::string> args;
  std::optional<ProcessExit> exit;
  u64 samples = 0;
  u64 events = 0;
  u32 capabilities = 0;

  [[nodiscard]] std::string label() const;
  [[nodiscard]] std::optional<std::string> ending() const;
};

// From the first event to the last. In an excerpt, earlier definitions do not count.
class Extent {
 public:
  void see(const RawEvent& event) {
    first_ns_ = std::min(first_ns_, event.time_ns);
    last_ns_ = std::max(last_ns_, event.time_ns);
    if (event.kind == kind_of<Excerpt>) [[unlikely]]
      excerpt_ns_ = std::max(excerpt_ns_, event.time_ns);
  }
  [[nodiscard]] bool is_excerpt() const { return excerpt_ns_ != 0; }
  [[nodiscard]] Interval get() const {
    return {std::min(std::max(first_ns_, excerpt_ns_), last_ns_), last_ns_};
  }

 private:
  u64 first_ns_ = ~u64{0};
  u64 last_ns_ = 0;
  u64 excerpt_ns_ = 0;
};

class Survey {
 public:
  void see(const RawEvent& event) {
    if (current_ == nullptr || event.process != current_number_) {
      current_number_ = event.process;
      current_ = &processes[event.process];
    }
    ++current_->events;
  }

  void on(const RawEvent& raw, const Process& e);
  void on(const RawEvent& raw, const ProgramArgs& e);
  void on(const RawEvent& raw, const RtsIdentifier& e) { processes[raw.process].rts = e.text; }
  void on(const RawEvent& raw, const OsProcessPid& e) { processes[raw.process].pid = e.pid; }
  void on(const RawEvent& raw, const OsProcessPpid& e) {
    processes[raw.process].parent_pid = e.pid;
  }
  void on(const RawEvent& raw, const ProcessExit& e) { processes[raw.process].exit = e; }
  void on(const RawEvent& raw, const Sample& /*e*/) { ++processes[raw.process].samples; }
  void on(const RawEvent& raw, const CapCreate& /*e*/) { ++processes[raw.process].capabilities; }
  void on(const RawEvent& raw, const Startup& e) {
    processes[raw.process].capabilities = e.capabilities;
  }
  void on(const RawEvent& raw, const WallClockTime& e);
  void on(const RawEvent& raw, const Recording& e);

  // Drops process 0 where it holds only a recording's own events.
  void finish();

  std::map<u32, ProcessInfo> processes;
  std::optional<u64> start_unix_ns;  // The wall clock at the log's time 0.
  std::optional<u32> format;         // Of a recording.
  std::vector<std::string> command;

 private:
  ProcessInfo* current_ = nullptr;
  u32 current_number_ = 0;
};

}  // namespace evtool
