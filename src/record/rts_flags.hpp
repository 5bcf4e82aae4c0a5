// What may be asked of one process's runtime without changing how it behaves.
#pragma once

#include <string>
#include <vector>

#include "agent/protocol.hpp"
#include "symbols/runtime_probe.hpp"

namespace evtool {

// Where a runtime takes its flags from.
struct FlagSources {
  agent::OptionsLevel level = agent::OptionsLevel::safe_only;
  std::string linked;
  std::string environment;
  std::vector<std::string> arguments;
};

struct LogPlan {
  bool capture = false;
  bool user_wants_log = false;
  std::string users_log_path;  // From -ol.
  std::string added_flags;
  bool needs_all_flags = false;
  std::string why_not;  // If there is no capture: the reason, and the remedy.
};

LogPlan plan_log(const RuntimeInfo& runtime, const FlagSources& sources,
                 std::string_view extra_flags, bool wants_events = true);

// The size of GCDetails in this version, or 0 if its layout is not known.
std::uint32_t gc_details_size(std::string_view version);

}  // namespace evtool
