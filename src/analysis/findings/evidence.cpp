#include "analysis/findings/evidence.hpp"

#include "analysis/timings/timing_logs.hpp"

namespace evtool::analysis {

namespace {

query::Log& kept(query::Log& log) {
  log.keep();
  return log;
}

}  // namespace

Evidence::Evidence(query::Log& log, std::size_t steps, std::optional<Pattern> own_code)
    : view_(query::select(kept(log), query::Scope::heaviest_process)),
      steps_(steps),
      own_code_(std::move(own_code)) {}

const query::ScanResult& Evidence::scanned() {
  return threads_ ? threads_->scanned : bands_ ? bands_->censuses.scanned : gc().run->scanned;
}

const GcEvidence& Evidence::gc() { return gc_ ? *gc_ : gc_.emplace(view_, steps_); }

const CollectionCauses& Evidence::causes() {
  return causes_ ? *causes_ : causes_.emplace(view_, *gc().run);
}

LoggedThreads& Evidence::threads() {
  return threads_ ? *threads_ : threads_.emplace(view_, model::sparkline_steps);
}

const std::shared_ptr<HeapBands>& Evidence::bands(const HeapOptions& options) {
  if (!bands_) bands_ = std::make_shared<HeapBands>(view_, options);
  return bands_;
}

const LoggedSnapshots& Evidence::snapshots() {
  return snapshots_ ? *snapshots_
                    : snapshots_.emplace(has<HeapSnapshot>() ? read_snapshots(view_.log)
                                                             : LoggedSnapshots());
}

const LoggedDump& Evidence::dump() {
  const bool may_exist = view_.log.may_have_processes() &&
                         std::ranges::any_of(view_.log.survey().processes, [](const auto& entry) {
                           return entry.second.has_dump;
                         });
  return dump_ ? *dump_ : dump_.emplace(may_exist ? read_dump(view_.log) : LoggedDump());
}

TimingTotals* Evidence::timings() {
  const auto& text = view_.log.imported();
  if (!timings_ && (text ? text->has_timings : gc().run->is_compiler))
    timings_ = read_timings({&view_.log, 1}, false);
  return timings_.get();
}

LoadedProfile Evidence::load(const std::string& measure, std::optional<ThreadSpans> during) {
  const bool is_cpu = measure == model::Measure::cpu(0).name;
  const bool has_tree = scanned().imported && scanned().imported->profile;
  if (!has_tree && !has<WeightedSample>() &&
      !(is_cpu && (has<Sample>() || has<ProfSampleCostCentre>())))
    return {};
  ProfileOptions options;
  options.measure = is_cpu ? "" : measure;
  options.own_code = own_code_;
  options.during = std::move(during);
  LoadedProfile loaded = read_profile(view_.log, options);
  return loaded.profile.measure.name == measure ? std::move(loaded) : LoadedProfile();
}

const LoadedProfile* Evidence::profile(const std::string& measure) {
  if (!profiles_.contains(measure)) profiles_.emplace(measure, load(measure, std::nullopt));
  const LoadedProfile& loaded = profiles_.at(measure);
  return loaded.profile.weight().count != 0 ? &loaded : nullptr;
}

LoadedProfile Evidence::take_profile(const std::string& measure) {
  profile(measure);
  return std::move(profiles_.extract(measure).mapped());
}

std::optional<OwnCost> Evidence::own_function_during(const std::string& measure,
                                                     ThreadSpans spans) {
  const model::Profile own = own_profile(load(measure, std::move(spans)).profile);
  const std::vector<OwnCost> costs = own_costs(own);
  constexpr u64 least_samples = 5;
  if (costs.empty() || costs[0].weight.count < least_samples ||
      costs[0].weight.share_of(own.weight()) < 0.5)
    return std::nullopt;
  return costs[0];
}

}  // namespace evtool::analysis
