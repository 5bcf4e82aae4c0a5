// How one metric moved between two runs, and how far that can be trusted.
#pragma once

#include <cmath>

#include "gate/metrics.hpp"

namespace evtool::gate {

analysis::Variation variation_of(const MetricPath& path);

// How unlikely it is that two samples of one population differ this much: chance gives such a
// difference with a probability of about 2 exp(-evidence) at most.
double evidence_between_shares(double old_share, double old_samples, double new_share,
                               double new_samples);
// Whether chance would give this once in a hundred comparisons at most, each of `tests` figures.
bool is_beyond_noise(double evidence, std::size_t tests);

// Throws UsageError if both runs have a profile, and these measure different things.
void require_like_measures(const Metrics& before, const Metrics& after);

struct Change {
  [[nodiscard]] double amount() const { return after - before; }
  [[nodiscard]] std::optional<double> relative() const;

  double before = 0;
  double after = 0;
  bool is_bound = false;       // A baseline left the row out, so the change is at least this.
  double evidence = INFINITY;  // Finite only for samples.
};

// `path` may be of either run. A row that one run lacks counts as 0 there. Nothing is returned if
// either run cannot give the figure.
std::optional<Change> change_of(const MetricPath& path, const Metrics& before,
                                const Metrics& after);

}  // namespace evtool::gate
