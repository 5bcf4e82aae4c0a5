#include "analysis/timings/splices.hpp"

#include "eventlog/frame_table.hpp"
#include "query/scan.hpp"
#include "rts/compiler.hpp"

namespace evtool::analysis {
namespace {

// Such a sample has no stack, and inside the typechecker only a splice is interpreted.
constexpr std::pair<u32, u32> interpreted{~u32{0}, 0};

class PassSamples {
 public:
  explicit PassSamples(std::span<const query::CompilerPass> passes)
      : stacks(passes.size()), passes_(passes) {
    for (std::size_t i = 0; i < passes.size(); ++i)
      by_end_[{passes[i].process, passes[i].thread, passes[i].time.end_ns}] = i;
  }

  void on(const RawEvent& raw, const Sample& e) {
    const auto next = by_end_.lower_bound({raw.process, e.thread, raw.time_ns});
    if (next == by_end_.end()) return;
    const query::CompilerPass& pass = passes_[next->second];
    if (pass.process == raw.process && pass.thread == e.thread && pass.time.contains(raw.time_ns))
      ++stacks[next->second][e.activity == activity::interpreter
                                 ? interpreted
                                 : std::pair<u32, u32>(e.frame, e.stack)];
  }

  std::vector<std::map<std::pair<u32, u32>, u64>> stacks;  // By pass: counts by frame and stack.

 private:
  std::span<const query::CompilerPass> passes_;
  std::map<std::tuple<u32, u32, u64>, std::size_t> by_end_;  // By process, thread and end.
};

bool is_in_splice(const FrameTable& frames, u32 frame, u32 stack) {
  const auto runs_splice = [&](u32 id) { return rts::runs_splices(frames.frame(id).module); };
  return frame == interpreted.first || runs_splice(frame) ||
         std::ranges::any_of(frames.frames_of(stack), runs_splice);
}

}  // namespace

std::vector<u64> splice_times(const query::LogView& view,
                              std::span<const query::CompilerPass> passes) {
  PassSamples samples(passes);
  FrameTable frames;
  query::scan(view, samples, frames);
  std::vector<u64> times;
  times.reserve(passes.size());
  for (std::size_t i = 0; i < passes.size(); ++i) {
    u64 all = 0;
    u64 in_splices = 0;
    for (const auto& [place, count] : samples.stacks[i]) {
      all += count;
      in_splices += is_in_splice(frames, place.first, place.second) ? count : 0;
    }
    constexpr u64 least_samples = 3;
    const double share = in_splices >= least_samples ? ratio(in_splices, all) : 0;
    times.push_back(static_cast<u64>(static_cast<double>(passes[i].time.length()) * share));
  }
  return times;
}

}  // namespace evtool::analysis
