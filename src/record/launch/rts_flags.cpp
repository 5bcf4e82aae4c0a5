#include "record/launch/rts_flags.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "rts/compiler.hpp"

namespace evtool::record {

using rts::OptionsLevel;
using rts::starts_log;

bool runs_interpreter(const std::vector<std::string>& arguments) {
  return !arguments.empty() && names_program("ghc", base_name(arguments[0])) &&
         std::ranges::any_of(arguments, rts::starts_interpreter);
}

std::string flags_in_force(const FlagSources& sources, std::string_view extra_flags) {
  constexpr std::size_t longest = 4096;
  const std::string environment = sources.environment + " " + std::string(extra_flags);
  std::vector<std::string_view> flags;
  rts::for_each_flag(sources.level, sources.linked, environment, sources.arguments,
                     [&](std::string_view flag) { flags.push_back(flag); });
  return join(flags, " ").substr(0, longest);
}

LogPlan plan_log(const symbols::RuntimeInfo& runtime, const FlagSources& sources,
                 std::string_view extra_flags, WantedEvents wanted) {
  const bool wants_events = wanted != WantedEvents::none;
  LogPlan plan;
  rts::for_each_flag(sources.level, sources.linked, sources.environment, sources.arguments,
                     [&](std::string_view flag) {
                       plan.user_wants_log = plan.user_wants_log || starts_log(flag);
                       if (strip_prefix(flag, rts::log_path_flag)) plan.users_log_path = flag;
                     });
  const bool takes_flags =
      sources.level != OptionsLevel::none && sources.level != OptionsLevel::unknown;
  plan.capture = wants_events && runtime.can_log && (takes_flags || plan.user_wants_log);
  if (wants_events && !runtime.can_log) {
    plan.why_not =
        "it was linked without eventlog support; link it with -eventlog, or use GHC 9.4 or later";
  } else if (wants_events && !plan.capture) {
    plan.why_not = "it refuses RTS options; link it without -rtsopts=none";
  }
  if (!takes_flags) return plan;

  std::vector<std::string_view> added;
  rts::for_each_word(extra_flags, [&](std::string_view flag) { added.push_back(flag); });
  if (!runtime.can_log) std::erase_if(added, starts_log);
  plan.needs_all_flags =
      sources.level == OptionsLevel::safe_only && !std::ranges::all_of(added, starts_log);
  // A user's own -l keeps its trace classes, so that their log is what it would have been.
  if (plan.capture && !plan.user_wants_log && std::ranges::none_of(added, starts_log)) {
    plan.omits_scheduler = wanted == WantedEvents::all_but_scheduler;
    added.push_back(plan.omits_scheduler ? rts::log_without_scheduler_flag : rts::log_flag);
  }
  plan.added_flags = join(added, " ");
  return plan;
}

}  // namespace evtool::record
