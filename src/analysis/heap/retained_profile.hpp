// A snapshot's tree of retainers as a profile, in which a holder calls what it keeps alive.
#pragma once

#include "analysis/heap/snapshots.hpp"
#include "model/profile.hpp"

namespace evtool::analysis {

// All of it lies in one step of time.
model::Profile retained_profile(const LoggedSnapshot& snapshot);

}  // namespace evtool::analysis
