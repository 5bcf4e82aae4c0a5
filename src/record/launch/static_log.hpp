// The RTS's events of a fully static program. It cannot load the agent, so it is told through
// GHCRTS to log to a nameless file, which is read when it has ended.
#pragma once

#include "record/process/recorded_process.hpp"

namespace evtool::record {

// Nothing unless the file is a static Haskell program.
std::optional<symbols::RuntimeInfo> static_runtime(const std::string& path);

class StaticLog {
 public:
  // Nothing unless the command is a static Haskell program. Adds to `variables` what it needs.
  static std::optional<StaticLog> prepare(Context& context,
                                          std::map<std::string, std::string>& variables);

  void read_into(RecordedProcess& process, LogSeries& log) const;

 private:
  symbols::RuntimeInfo runtime_;
  Fd file_;
  std::string path_;
  u64 started_unix_ns_ = 0;
};

}  // namespace evtool::record
