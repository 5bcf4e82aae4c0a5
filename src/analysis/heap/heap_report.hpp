// What fills the heap?
#pragma once

#include "base/pattern.hpp"
#include "model/interval.hpp"
#include "query/log.hpp"

namespace evtool {

struct HeapOptions {
  std::optional<Pattern> focus;
  std::optional<Pattern> ignore;
  bool by_area = false;
  bool list_series = false;
  std::size_t steps = sparkline_steps;
  std::size_t shape_steps = 20;  // Of the course drawn beside each of the largest bands.
};

Report heap_report(Log& log, const HeapOptions& options);

}  // namespace evtool
