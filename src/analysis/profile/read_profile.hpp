// Reads whichever kind of samples a log has into one profile.
#pragma once

#include "analysis/profile/recorded_samples.hpp"

namespace evtool {

// In order of preference.
inline constexpr std::array<const char*, 4> sample_sources{"recording", "cost-centres",
                                                           "stack-profiler", "wortmann"};

struct LoadedProfile {
  Profile profile;
  StackQuality quality;
  std::vector<std::string> other_sources;
  u64 unfiltered = 0;  // Samples before --focus and --ignore.
};

LoadedProfile read_profile(Log& log, const ProfileOptions& options);

}  // namespace evtool
