// Pairs the compiler's `withTiming` markers into nested passes, per Haskell thread.
#pragma once

#include <functional>
#include <map>

#include "query/spans/marks.hpp"

namespace evtool::query {

// `name` and `module` are ids in the marks' names; module 0 is none.
struct CompilerPass : Span {
  [[nodiscard]] std::pair<u64, u32> key() const { return {time.start_ns, depth}; }

  u32 module = 0;
  std::optional<u64> alloc_bytes;
  std::optional<u64> self_alloc_bytes;
  u64 gc_ns = 0;
  bool reenters_name = false;    // An enclosing pass has the same name.
  bool reenters_module = false;  // Or the same module.
};

// What one thread did between two of its outermost passes.
struct PassGap {
  u32 after = 0;
  u32 before = 0;
  u64 total_ns = 0;
  std::optional<u64> alloc_bytes;
};

// `Simplifier [Main]` is the pass Simplifier of the module Main.
struct PassLabel {
  std::string_view name;
  std::string_view module;
  // For a pass that names no module but belongs to the one before it.
  bool follows_module = false;
  bool is_interpreted = false;  // It compiles a splice, or a line typed into GHCi.
};
PassLabel parse_pass_label(std::string_view text);

struct PassVisitor {
  std::function<void(const CompilerPass&)> pass;  // As each closes.
  std::function<void(const PassGap&)> gap = {};
};

// A pass that never finishes closes with its parent, its thread or, by `ends_ns`, its process.
void pair_passes(Marks& marks, model::Interval window, const std::function<u64(u32)>& ends_ns,
                 const PassVisitor& visit);

}  // namespace evtool::query
