#include "gate/change.hpp"

namespace evtool {
namespace {

// One cell's part of the log-likelihood ratio.
double surprise(double observed, double expected) {
  return observed > 0 && expected > 0 ? observed * std::log(observed / expected) : 0;
}

double evidence_between_counts(double first, double second) {
  const double mean = (first + second) / 2;
  return surprise(first, mean) + surprise(second, mean);
}

struct Reading {
  double value = 0;
  bool is_ceiling = false;
};

std::optional<Reading> read(const MetricPath& path, const Metrics& run) {
  const MetricGroup* group = run.group(path.group->name);
  const auto column = group != nullptr ? group->key(path.key().name) : std::nullopt;
  if (!column || group->rows.empty()) return std::nullopt;
  const auto row = group->rows.find(path.row);
  const bool left_out = row == group->rows.end() && !group->rest_at_most.empty();
  // A column that the run cannot fill is unknown for an absent row too.
  const double absent = std::isnan(group->rows.begin()->second[*column]) ? NAN : 0;
  const double value = left_out                   ? group->rest_at_most[*column]
                       : row != group->rows.end() ? row->second[*column]
                                                  : absent;
  if (std::isnan(value)) return std::nullopt;
  return Reading{value, left_out};
}

std::optional<double> sampling_evidence(const Change& change, Unit unit, const Metrics& before,
                                        const Metrics& after) {
  const double old_samples = before.value("profile.samples").value_or(0);
  const double new_samples = after.value("profile.samples").value_or(0);
  if (unit == Unit::fraction)
    return evidence_between_shares(change.before, old_samples, change.after, new_samples);
  const double old_period = before.value("profile.period_ns").value_or(1);
  const double new_period = after.value("profile.period_ns").value_or(1);
  if (unit == Unit::ns) {
    const double period = std::max(old_period, new_period);
    return evidence_between_counts(ratio(change.before, period), ratio(change.after, period));
  }
  // Counts taken at different rates say nothing about each other.
  if (std::abs(ratio(old_period, new_period) - 1) > 0.01) return std::nullopt;
  return evidence_between_counts(change.before, change.after);
}

}  // namespace

Nature nature_of(const MetricPath& path) {
  const std::string_view report = path.group->report();
  const MetricGroup::Key& key = path.key();
  if (report == "profile") return Nature::sampled;
  const bool is_scheduling = report == "threads" && key.name != "thread_count" &&
                             key.name != "sparks.created" && path.group->name != "threads.spans";
  const bool follows_clock = report == "info" || key.name == "parallelism" ||
                             (report == "heap" && key.unit == Unit::count);
  const bool is_amount = key.unit == Unit::bytes || key.unit == Unit::count;
  return is_amount && !is_scheduling && !follows_clock ? Nature::repeatable : Nature::noisy;
}

// The G-test, with Chernoff's bound for its tail. Unlike a z-test it holds for a few samples.
double evidence_between_shares(double old_share, double old_samples, double new_share,
                               double new_samples) {
  const double pooled =
      ratio(old_share * old_samples + new_share * new_samples, old_samples + new_samples);
  const auto part = [&](double share, double samples) {
    return samples * (surprise(share, pooled) + surprise(1 - share, 1 - pooled));
  };
  return part(old_share, old_samples) + part(new_share, new_samples);
}

bool is_beyond_noise(double evidence, std::size_t tests) {
  constexpr double false_alarms = 0.01;
  return evidence >
         std::log(2 * static_cast<double>(std::max<std::size_t>(tests, 1)) / false_alarms);
}

std::optional<double> Change::relative() const {
  if (before == 0 && after != 0) return std::nullopt;
  return ratio(amount(), before);
}

std::optional<Change> change_of(const MetricPath& path, const Metrics& before,
                                const Metrics& after) {
  const auto old_reading = read(path, before);
  const auto new_reading = read(path, after);
  if (!old_reading || !new_reading) return std::nullopt;
  Change change{old_reading->value, new_reading->value,
                old_reading->is_ceiling || new_reading->is_ceiling};
  if (old_reading->is_ceiling) change.before = std::min(change.before, change.after);
  if (new_reading->is_ceiling) change.after = std::min(change.after, change.before);
  if (nature_of(path) != Nature::sampled) return change;
  const auto evidence = sampling_evidence(change, path.key().unit, before, after);
  if (!evidence) return std::nullopt;
  change.evidence = *evidence;
  return change;
}

}  // namespace evtool
