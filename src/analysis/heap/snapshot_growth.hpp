// What grew between two snapshots, and under whom?
#pragma once

#include "analysis/heap/snapshots.hpp"
#include "model/report.hpp"

namespace evtool::analysis {

model::Table growth_table(const LoggedSnapshot& before, const LoggedSnapshot& after);

}  // namespace evtool::analysis
