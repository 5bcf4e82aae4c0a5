#include "analysis/timings/timing_totals.hpp"

namespace evtool::analysis {

using namespace model;

// A pass inside another of its kind is in that one's total already.
void PassTotals::add(const query::CompilerPass& pass, bool is_nested) {
  ++count;
  self_ns += pass.self_ns;
  unfinished += pass.unfinished ? 1 : 0;
  accumulate(self_alloc_bytes, pass.self_alloc_bytes);
  if (is_nested) return;
  total_ns += pass.time.length();
  gc_ns += pass.gc_ns;
  accumulate(alloc_bytes, pass.alloc_bytes);
}

TimingTotals::ModuleKey TimingTotals::module_of(const query::CompilerPass& pass) const {
  const auto package = packages.find(pass.process);
  return {pass.module, pass.module != 0 && package != packages.end() ? package->second : 0};
}

void TimingTotals::add(const query::CompilerPass& pass) {
  passes[pass.name].add(pass, pass.reenters_name);
  modules[module_of(pass)].add(pass, pass.reenters_module);
  outermost.add(pass, pass.depth != 0);
  if (pass.module != 0 && !pass.reenters_module)
    module_passes[{module_of(pass), pass.name}].add(pass, false);
  if (keeps_spans || pass.depth == 0) spans.push(pass);
}

void TimingTotals::add(const query::PassGap& gap) {
  PassTotals& totals = gaps[{gap.after, gap.before}];
  ++totals.count;
  totals.total_ns += gap.total_ns;
  accumulate(totals.alloc_bytes, gap.alloc_bytes);
  accumulate(between_bytes, gap.alloc_bytes);
}

}  // namespace evtool::analysis
