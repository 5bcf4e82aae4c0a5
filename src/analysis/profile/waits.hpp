// The parts of a wall-clock profile's report. Each of its stacks begins with the thread's state.
#pragma once

#include "analysis/profile/own_profile.hpp"
#include "model/profile.hpp"
#include "model/report.hpp"

namespace evtool::analysis {

// The profile must have samples.
std::string wait_verdict(const model::Profile& profile);
model::Table state_table(const model::Profile& profile);
// By state and by the function that is in it.
model::Table wait_table(const model::Profile& profile);

// The user's functions by their time in each state but running, the longest first. `main` comes
// last if it only waits for other threads.
std::vector<std::pair<std::string, OwnCost>> own_waits(const model::Profile& profile);
// The user's function with the longest waits for an MVar or in STM.
std::optional<OwnCost> longest_lock_wait(const model::Profile& profile);
// The time that threads spent in or below a function, other than in such waits.
std::uint64_t time_past_lock(const model::Profile& profile, const std::string& function);

}  // namespace evtool::analysis
