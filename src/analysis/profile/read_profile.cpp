#include "analysis/profile/read_profile.hpp"

#include <fmt/format.h>
#include "analysis/profile/cost_centre_samples.hpp"
#include "analysis/profile/own_profile.hpp"
#include "analysis/profile/recorded_samples.hpp"
#include "analysis/profile/stack_profiler_samples.hpp"
#include "analysis/profile/wortmann_samples.hpp"
#include "base/errors.hpp"
#include "query/scan.hpp"
#include "query/survey.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

// Keeps the samples whose stack has a match of `pattern`, or those whose stack has none.
void keep_by_stack(Profile& profile, const Pattern& pattern, bool keep_matching) {
  std::vector<bool> function_matches;
  function_matches.reserve(profile.functions.size());
  for (const Profile::Function& function : profile.functions)
    function_matches.push_back(pattern.matches(function.name));
  std::vector<bool> matches(profile.nodes.size());
  for (Profile::Id id = 1; id < profile.nodes.size(); ++id) {
    matches[id] = matches[profile.nodes[id].parent] || function_matches[profile.function_of(id)];
    if (matches[id] != keep_matching) profile.nodes[id].self = {};
  }
}

std::vector<std::string> filters_of(const ProfileOptions& options) {
  std::vector<std::string> filters;
  if (!options.thread.empty()) filters.push_back("--thread " + options.thread);
  for (const auto& [flag, pattern] : {std::pair{"--span", &options.span},
                                      {"--focus", &options.focus},
                                      {"--ignore", &options.ignore}}) {
    if (*pattern) filters.push_back(fmt::format("{} {}", flag, (*pattern)->text()));
  }
  if (options.with_gc == false) filters.emplace_back("--no-gc");
  return filters;
}

CollectionTimes collections_without_hook(const query::LogView& view) {
  if (!view.log.may_have_processes()) return {};
  bool is_needed = false;
  for (const auto& [number, process] : view.log.survey().processes) {
    if (!view.has_process(number) || process.samples == 0) continue;
    // One process's collections say nothing of another's samples.
    if (is_needed || !process.has_gc_without_hook) return {};
    is_needed = true;
  }
  return is_needed ? CollectionTimes(view) : CollectionTimes();
}

}  // namespace

LoadedProfile read_profile(query::Log& log, const ProfileOptions& options) {
  const query::LogView view = query::select(log, query::Scope::heaviest_process);
  const SampleFilter filter(view, options);
  RecordedSamples recorded(filter, options, collections_without_hook(view));
  CostCentreSamples cost_centres(filter, options);
  StackProfilerSamples stack_profiler(filter, options);
  WortmannSamples wortmann(filter);
  query::ProgramNames names;
  LoadedProfile loaded;
  loaded.scanned = query::scan(view, recorded, cost_centres, stack_profiler, wortmann, names);

  Profile& profile = loaded.profile;
  const std::array seen{recorded.seen(), cost_centres.seen(), stack_profiler.seen(),
                        wortmann.seen()};
  const std::array<std::function<void()>, sample_sources.size()> fillers{
      [&] {
        loaded.other_measures =
            recorded.fill(profile, loaded.scanned.sampling().value_or(query::SamplingRate{}));
      },
      [&] { cost_centres.fill(profile, names); }, [&] { stack_profiler.fill(profile, names); },
      [&] { wortmann.fill(profile, options.steps != 0); }};
  for (std::size_t i = 0; i < seen.size(); ++i) {
    if (!seen[i]) continue;
    if (profile.source.empty() && (options.source.empty() || options.source == sample_sources[i]) &&
        (i == 0 || options.measure.empty())) {
      profile.source = sample_sources[i];
      fillers[i]();
    } else {
      loaded.other_sources.emplace_back(sample_sources[i]);
    }
  }
  if (log.imported() && log.imported()->profile && options.measure != Measure::wall().name) {
    if (!options.thread.empty() || options.span)
      throw UsageError("a .prof file has no threads and no spans");
    profile.source = sample_sources[1];
    loaded.other_measures = fill_from_tree(profile, *log.imported()->profile, options);
  }
  loaded.wanted_measure = options.measure;
  loaded.unfiltered = profile.weight();
  if (options.focus) keep_by_stack(profile, *options.focus, true);
  if (options.ignore) keep_by_stack(profile, *options.ignore, false);
  if (profile.source == sample_sources[0]) loaded.quality = recorded.quality(profile);
  const bool log_says = profile.source == sample_sources[0] && recorded.knows_own_code();
  loaded.guesses_own_code = choose_own_code(profile, options.own_code, log_says);
  loaded.only_own = options.only_own;
  if (options.only_own) profile = own_profile(profile);
  loaded.line_checksums = recorded.line_checksums();
  loaded.filters = filters_of(options);
  return loaded;
}

void add_profile(std::optional<LoadedProfile>& sum, LoadedProfile next) {
  if (!sum) {
    sum = std::move(next);
    return;
  }
  Profile& profile = sum->profile;
  if (sum->unfiltered.count == 0) {
    profile = next.profile.without_samples();
    sum->guesses_own_code = next.guesses_own_code;
  }
  if (next.unfiltered.count != 0) {
    if (next.profile.measure.name != profile.measure.name)
      throw Error(fmt::format("{} has samples of {}, which cannot be added to those of {}",
                              next.scanned.log_name, next.profile.measure.name,
                              profile.measure.name));
    profile.add(next.profile);
  }
  sum->scanned.add_log(next.scanned);
  sum->unfiltered += next.unfiltered;
  sum->line_checksums.merge(next.line_checksums);
  StackQuality& quality = sum->quality;
  quality.haskell += next.quality.haskell;
  quality.complete += next.quality.complete;
  quality.cut += next.quality.cut;
  quality.gc += next.quality.gc;
  quality.has_stacks = quality.has_stacks || next.quality.has_stacks;
  quality.has_states = quality.has_states || next.quality.has_states;
}

}  // namespace evtool::analysis
