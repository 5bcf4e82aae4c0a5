// Turns the events of every chosen process into a timeline.
#pragma once

#include "model/timeline.hpp"
#include "query/log.hpp"
#include "query/scan_result.hpp"

namespace evtool::analysis {

struct TimelineResult {
  query::ScanResult scanned;
  bool shows_all_threads = true;
};

// Only the first `thread_tracks` Haskell threads get a track of their own.
TimelineResult read_timeline(query::Log& log, model::TimelineSink& sink, std::size_t thread_tracks);

}  // namespace evtool::analysis
