// Reads whichever kind of samples a log has into one profile.
#pragma once

#include "analysis/profile/profile_options.hpp"
#include "model/profile.hpp"
#include "query/log.hpp"
#include "query/scan_result.hpp"

namespace evtool::analysis {

struct StackQuality {
  u64 haskell = 0;  // Samples in Haskell code, or in C that it called.
  u64 complete = 0;
  u64 cut = 0;
  model::Weight gc;
  bool has_stacks = false;
  bool has_states = false;  // The stacks begin with the states of threads.
};

// By file and line: its checksum when it was recorded, or nothing if the build was older even then.
using LineChecksums = std::map<std::pair<std::string, u32>, std::optional<u32>>;

struct LoadedProfile {
  model::Profile profile;
  query::ScanResult scanned;
  StackQuality quality;
  std::vector<std::string> other_sources;
  std::vector<std::string> other_measures;
  std::string wanted_measure;
  model::Weight unfiltered;  // Samples before --focus and --ignore.
  bool only_own = false;
  bool guesses_own_code = false;
  LineChecksums line_checksums;
  std::vector<std::string> filters;  // Those in force, as the user wrote them.
};

LoadedProfile read_profile(query::Log& log, const ProfileOptions& options);
// Adds up by function. Throws if the two measure different things.
void add_profile(std::optional<LoadedProfile>& sum, LoadedProfile next);

}  // namespace evtool::analysis
