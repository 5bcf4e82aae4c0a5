#include "record/rts_flags.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace evtool {
namespace {

using agent::OptionsLevel;
using Words = std::vector<std::string>;

void append_words(Words& words, std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(
      spaced, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
}

// In the order that the runtime obeys them.
Words flags_in_force(const FlagSources& sources) {
  Words flags;
  append_words(flags, sources.linked);
  if (sources.level != OptionsLevel::none) append_words(flags, sources.environment);
  if (sources.level == OptionsLevel::ignore) return flags;
  bool for_runtime = false;
  for (std::size_t i = 1; i < sources.arguments.size(); ++i) {
    const std::string& argument = sources.arguments[i];
    if (argument == "--RTS" || argument == "--") break;
    if (argument == "+RTS" || argument == "-RTS") {
      for_runtime = argument[0] == '+';
    } else if (for_runtime) {
      flags.push_back(argument);
    }
  }
  return flags;
}

bool starts_log(const std::string& flag) { return flag.starts_with("-l"); }

}  // namespace

LogPlan plan_log(const RuntimeInfo& runtime, const FlagSources& sources,
                 std::string_view extra_flags, bool wants_events) {
  LogPlan plan;
  for (const std::string& flag : flags_in_force(sources)) {
    plan.user_wants_log = plan.user_wants_log || starts_log(flag);
    if (flag.starts_with("-ol")) plan.users_log_path = flag.substr(3);
  }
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

  Words added;
  append_words(added, extra_flags);
  if (!runtime.can_log) std::erase_if(added, starts_log);
  plan.needs_all_flags =
      sources.level == OptionsLevel::safe_only && !std::ranges::all_of(added, starts_log);
  // A user's own -l keeps its trace classes, so that their log is what it would have been.
  if (plan.capture && !plan.user_wants_log && std::ranges::none_of(added, starts_log))
    added.emplace_back("-l");
  plan.added_flags = join(added, " ");
  return plan;
}

std::uint32_t gc_details_size(std::string_view version) {
  const auto parts = split(version, '.');
  const auto number = [&](std::size_t i) {
    return i < parts.size() ? parse_integer<unsigned>(parts[i]).value_or(1) : 1;
  };
  const std::pair series{number(0), number(1)};
  // An odd minor number is a development tree, which may be on either side of a change.
  if (series.second % 2 != 0 || series < std::pair{8U, 10U} || series > std::pair{9U, 14U})
    return 0;
  return series < std::pair{9U, 6U} ? 136 : 144;
}

}  // namespace evtool
