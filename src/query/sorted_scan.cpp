#include "query/sorted_scan.hpp"

#include <fmt/format.h>

namespace evtool::query {

FileScan SortedScan::first_pass(const LogView& view) {
  view.log.keep();
  return {view.log.input(), true, view.log.index()};
}

std::vector<Stretch> SortedScan::take_stretches() {
  std::erase_if(file_.stretches,
                [&](const Stretch& stretch) { return !view_.has_process(stretch.process); });
  return std::move(file_.stretches);
}

ScanResult SortedScan::finish(const Diagnostics& found, u64 late) const {
  view_.log.input().report_progress(result_.size);
  ScanResult result = result_;
  result.add_problems(found);
  if (late != 0) {
    result.diagnostics.add(
        0, fmt::format(
               "too much of the log overlaps in time to sort it in memory; time went backwards {}",
               counted(late, "time")));
  }
  return result;
}

}  // namespace evtool::query
