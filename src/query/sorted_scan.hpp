// Reads a log in time order, which takes two passes: one in file order that notes where each
// stretch of time lies, and one that loads those stretches in turn.
#pragma once

#include "eventlog/time_order.hpp"
#include "query/scan.hpp"

namespace evtool::query {

class SortedScan {
 public:
  // Takes the pass in file order, and hands its events to `early`. `view` must outlive this.
  template <class... Handlers>
  explicit SortedScan(const LogView& view, Handlers&... early)
      : view_(view), file_(first_pass(view)), result_(Scanner(view).run(file_, early...)) {}

  // What the first pass learnt.
  [[nodiscard]] const ScanResult& result() const { return result_; }

  // Takes the pass in time order. The result gains the problems that it finds.
  template <class... Handlers>
  ScanResult run(Handlers&... handlers) {
    Diagnostics found;
    TimeOrder order(view_.log.input(), take_stretches());
    order.for_each([&](const RawEvent& event) { deliver(event, found, handlers...); });
    return finish(found, order.late());
  }

 private:
  static FileScan first_pass(const LogView& view);
  std::vector<Stretch> take_stretches();
  [[nodiscard]] ScanResult finish(const Diagnostics& found, u64 late) const;

  const LogView& view_;
  FileScan file_;
  ScanResult result_;
};

}  // namespace evtool::query
