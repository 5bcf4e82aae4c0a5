// Where does the CPU time go?
#pragma once

#include "analysis/profile/read_profile.hpp"

namespace evtool::analysis {

// The table of functions is always there. Text shows it only if no other view is asked for.
struct ProfileViews {
  bool tree = false;
  bool modules = false;
  bool lines = false;
  double least_share = 0.01;  // Of the tree.
  std::string callers;
  std::string callees;
  std::string annotate;
  std::vector<std::string> source_dirs;
  bool inverted = false;
  bool by_total = false;
  bool own = false;  // The table of `--mine`, beside that of all functions.
};

model::Report profile_report(const LoadedProfile& loaded, const ProfileViews& views);

inline constexpr const char* debug_build_advice =
    "Build with -g and do not strip: `ghc -O -g`, `cabal build --enable-debug-info "
    "--disable-executable-stripping --disable-library-stripping`, or `stack build --no-strip`.";

inline std::string no_samples_reason(const std::string& measure) {
  return "the log has no such samples. Record it with --" + measure + ".";
}

}  // namespace evtool::analysis
