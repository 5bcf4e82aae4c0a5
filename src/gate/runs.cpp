#include "gate/runs.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "gate/change.hpp"

namespace evtool::gate {
namespace {

// Every group and row that any run has, without values.
std::vector<MetricGroup> all_rows(const std::vector<Metrics>& runs) {
  std::vector<MetricGroup> groups;
  for (const Metrics& run : runs) {
    for (const MetricGroup& group : run.groups) {
      auto known = std::ranges::find(groups, group.name, &MetricGroup::name);
      if (known == groups.end()) known = groups.insert(known, group);
      for (const auto& entry : group.rows) known->rows[entry.first].assign(known->keys.size(), NAN);
      known->places.insert(group.places.begin(), group.places.end());
      if (known->why_empty.empty()) known->why_empty = group.why_empty;
    }
  }
  return groups;
}

// In ascending order. Empty if a run cannot give the figure, as the others then prove nothing.
std::vector<double> values_in(const std::vector<Metrics>& runs, const MetricPath& path) {
  std::vector<double> values;
  for (const Metrics& run : runs) {
    const auto reading = read_figure(path, run.groups);
    if (!reading) return {};
    values.push_back(reading->value);
  }
  std::ranges::sort(values);
  return values;
}

}  // namespace

Metrics median_of(std::vector<Metrics> runs) {
  if (runs.size() == 1) return std::move(runs[0]);
  Metrics all;
  all.source = fmt::format("{} and {}", runs[0].source, counted(runs.size() - 1, "other run"));
  all.runs = runs.size();
  all.measure = runs[0].measure;
  all.notes = runs[0].notes;
  for (const Metrics& run : runs) {
    require_like_measures(runs[0], run);
    if (run.runs != 1) throw UsageError(run.source + " holds several runs already; give it alone");
    all.complete = all.complete && run.complete;
  }
  all.groups = all.lowest = all.highest = all_rows(runs);
  for (std::size_t i = 0; i < all.groups.size(); ++i) {
    for (auto& [row, medians] : all.groups[i].rows) {
      for (std::size_t column = 0; column < medians.size(); ++column) {
        const std::vector<double> values = values_in(runs, {&all.groups[i], row, column});
        if (values.empty()) continue;
        medians[column] = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
        all.lowest[i].rows[row][column] = values.front();
        all.highest[i].rows[row][column] = values.back();
      }
    }
  }
  return all;
}

}  // namespace evtool::gate
