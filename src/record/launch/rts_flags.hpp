// What may be asked of one process's runtime without changing how it behaves.
#pragma once

#include <string>
#include <vector>

#include "record/options.hpp"
#include "rts/options.hpp"
#include "symbols/haskell/runtime_probe.hpp"

namespace evtool::record {

// Where a runtime takes its flags from.
struct FlagSources {
  rts::OptionsLevel level = rts::OptionsLevel::safe_only;
  std::string linked;
  std::string environment;
  std::vector<std::string> arguments;
};

struct LogPlan {
  bool capture = false;
  bool user_wants_log = false;
  std::string users_log_path;  // From -ol.
  std::string added_flags;
  bool omits_scheduler = false;
  bool needs_all_flags = false;
  std::string why_not;  // If there is no capture: the reason, and the remedy.
};

LogPlan plan_log(const symbols::RuntimeInfo& runtime, const FlagSources& sources,
                 std::string_view extra_flags, WantedEvents wanted = WantedEvents::all);

// The program's own flags and `extra_flags`, in the order in which the runtime obeys them.
std::string flags_in_force(const FlagSources& sources, std::string_view extra_flags);

// Whether this command line is that of ghci, runghc or `ghc -e`.
bool runs_interpreter(const std::vector<std::string>& arguments);

}  // namespace evtool::record
