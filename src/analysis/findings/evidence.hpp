// All that a log says of one process. Each part is read when a rule first asks for it.
#pragma once

#include "analysis/dump/read_dump.hpp"
#include "analysis/gc/causes.hpp"
#include "analysis/gc/summary.hpp"
#include "analysis/heap/bands.hpp"
#include "analysis/heap/snapshots.hpp"
#include "analysis/profile/own_profile.hpp"
#include "analysis/profile/read_profile.hpp"
#include "analysis/threads/read_threads.hpp"

namespace evtool::analysis {

struct TimingTotals;

struct GcEvidence {
  GcEvidence(const query::LogView& view, std::size_t steps)
      : run(std::make_shared<GcCollector>(view)), summary(*run, run->scanned.extent(), steps) {}

  std::shared_ptr<GcCollector> run;
  GcSummary summary;
};

class Evidence {
 public:
  // `steps` is for the collector's figures over time.
  explicit Evidence(query::Log& log, std::size_t steps = model::sparkline_steps,
                    std::optional<Pattern> own_code = {});

  [[nodiscard]] query::Log& log() const { return view_.log; }
  // Of the part that was read first.
  const query::ScanResult& scanned();
  template <class Event>
  bool has() {
    return scanned().count(kind_of<Event>) != 0;
  }

  const GcEvidence& gc();
  const CollectionCauses& causes();
  LoggedThreads& threads();
  // Only the first call's options count.
  const std::shared_ptr<HeapBands>& bands(const HeapOptions& options = {});
  const LoggedSnapshots& snapshots();
  const LoggedDump& dump();
  // Of all the log's processes. Null unless the process is a compiler that logged its passes.
  TimingTotals* timings();
  // Null if the log has no samples of this measure.
  const LoadedProfile* profile(const std::string& measure);
  // The same, which is then read again if it is asked for. Empty without samples.
  LoadedProfile take_profile(const std::string& measure);
  // The user's costliest function among the samples of these threads at these times.
  std::optional<OwnCost> own_function_during(const std::string& measure, ThreadSpans spans);

 private:
  LoadedProfile load(const std::string& measure, std::optional<ThreadSpans> during);

  query::LogView view_;
  std::size_t steps_;
  std::optional<Pattern> own_code_;
  std::optional<GcEvidence> gc_;
  std::optional<CollectionCauses> causes_;
  std::optional<LoggedThreads> threads_;
  std::shared_ptr<HeapBands> bands_;
  std::optional<LoggedSnapshots> snapshots_;
  std::optional<LoggedDump> dump_;
  std::shared_ptr<TimingTotals> timings_;
  std::map<std::string, LoadedProfile> profiles_;
};

}  // namespace evtool::analysis
