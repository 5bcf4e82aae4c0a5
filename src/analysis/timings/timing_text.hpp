// Reads what -ddump-timings and -v2 print, for compilers that cannot log.
#pragma once

#include "analysis/timings/timing_totals.hpp"
#include "evtool/stream.hpp"

namespace evtool::analysis {

class TimingText {
 public:
  explicit TimingText(TimingTotals& timings) : timings_(timings) {}

  // `package` holds until the text names one. Returns how many passes were found.
  u64 read(ByteSource& source, std::string_view package);
  // Every .dump-timings file below `folder`.
  u64 read_folder(const std::string& folder);

 private:
  struct Stream {
    u32 last_module = 0;
    std::map<u32, query::CompilerPass>
        checks;  // By module: ConsistencyCheck, which is part of the typechecker.
  };
  u32 process_for(std::string_view package);
  void add(std::string_view package, std::string_view text, u64 time_ns, u64 bytes);

  TimingTotals& timings_;
  std::map<u32, Stream> streams_;
};

}  // namespace evtool::analysis
