// Sums passes by name and by module, whether they come from logs or from text.
#pragma once

#include "query/spans/passes.hpp"

namespace evtool::analysis {

struct PassTotals {
  void add(const query::CompilerPass& pass, bool is_nested);

  u64 count = 0;
  u64 total_ns = 0;
  u64 self_ns = 0;
  u64 gc_ns = 0;
  u64 alone_ns = 0;
  u64 unfinished = 0;
  std::optional<u64> alloc_bytes;
  std::optional<u64> self_alloc_bytes;
};

struct TimingTotals {
  using ModuleKey = std::pair<u32, u32>;  // Module and package, as ids in the names.

  explicit TimingTotals(bool keep_spans) : keeps_spans(keep_spans) {}
  [[nodiscard]] ModuleKey module_of(const query::CompilerPass& pass) const;
  void add(const query::CompilerPass& pass);
  void add(const query::PassGap& gap);

  query::Marks marks{query::Marks::passes};
  std::map<u32, u32> packages;  // By process.
  std::map<u32, PassTotals> passes;
  std::map<ModuleKey, PassTotals> modules;
  std::map<std::pair<ModuleKey, u32>, PassTotals> module_passes;  // Outermost passes only.
  std::map<std::pair<u32, u32>, PassTotals> gaps;
  PassTotals outermost;
  std::optional<u64> between_bytes;
  bool keeps_spans;
  ExternalSort<query::CompilerPass> spans;  // All if `keeps_spans`, else the outermost.

  bool from_text = false;
  model::Interval extent{0, 0};
  u32 capabilities = 0;
};

}  // namespace evtool::analysis
