// Reads whichever kind of samples a log has into one profile.
#pragma once

#include "analysis/profile/profile_options.hpp"
#include "model/profile.hpp"
#include "query/log.hpp"
#include "query/scan_result.hpp"

namespace evtool {

struct StackQuality {
  u64 haskell = 0;  // Samples in Haskell code, or in C that it called.
  u64 complete = 0;
  u64 cut = 0;
  u64 gc = 0;
  bool has_stacks = false;
};

struct LoadedProfile {
  Profile profile;
  ScanResult scanned;
  StackQuality quality;
  std::vector<std::string> other_sources;
  u64 unfiltered = 0;  // Samples before --focus and --ignore.
};

LoadedProfile read_profile(Log& log, const ProfileOptions& options);

}  // namespace evtool
