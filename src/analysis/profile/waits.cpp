#include "analysis/profile/waits.hpp"

#include <fmt/format.h>

#include "analysis/thread_states.hpp"
#include "base/text.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

struct Wait {
  std::string_view state;
  const Profile::Function* function;
  Weight weight;
};

// The longest first.
std::vector<Wait> waits_of(const Profile& profile, bool by_function) {
  std::vector<Profile::Id> states(profile.nodes.size());
  std::map<std::pair<Profile::Id, Profile::Id>, Weight> weights;
  for (Profile::Id id = 1; id < profile.nodes.size(); ++id) {
    const Profile::Node& node = profile.nodes[id];
    states[id] = node.parent == Profile::root ? profile.function_of(id) : states[node.parent];
    if (node.self.count != 0)
      weights[{states[id], by_function ? profile.function_of(id) : states[id]}] += node.self;
  }
  std::vector<Wait> waits;
  for (const auto& [key, weight] : weights) {
    std::string_view state = profile.functions[key.first].name;
    strip_prefix(state, "[");
    strip_suffix(state, "]");
    waits.push_back({state, &profile.functions[key.second], weight});
  }
  std::ranges::stable_sort(waits, std::greater<>(),
                           [](const Wait& wait) { return wait.weight.amount; });
  return waits;
}

Table table_of_waits(Table table, const Profile& profile, bool by_function) {
  table.columns = {{"share", "share", Unit::fraction, adds_up | with_bar},
                   {"wall_ns", "time", Unit::ns, adds_up},
                   {"samples", "", Unit::count, adds_up | data_only},
                   {"state", "state"}};
  if (by_function)
    table.columns.insert(table.columns.end(), {{"name", "function"}, {"location", "where"}});
  const Weight whole = profile.weight();
  for (const auto& [state, function, weight] : waits_of(profile, by_function)) {
    Row& row =
        table.rows.emplace_back(Row{weight.share_of(whole), weight.amount, weight.count, state});
    if (by_function)
      row.insert(row.end(),
                 {function->name,
                  known_if(function->line != 0,
                           fmt::format("{}:{}", base_name(function->file), function->line))});
  }
  return table;
}

std::string_view phrase_of(std::string_view state) {
  const auto* found = std::ranges::find(thread_state_names, state, &ThreadStateName::label);
  return found != thread_state_names.end() ? found->phrase : state;
}

}  // namespace

std::string wait_verdict(const Profile& profile) {
  const Weight whole = profile.weight();
  const Wait state = waits_of(profile, false).front();
  const std::vector<Wait> waits = waits_of(profile, true);
  const Wait& place = *std::ranges::find(waits, state.state, &Wait::state);
  std::string text = fmt::format("Threads are {} for {} of their {}", phrase_of(state.state),
                                 percent(state.weight.share_of(whole)), human_time(whole.amount));
  if (!place.function->name.starts_with('['))
    text += fmt::format(", and {} accounts for {}", place.function->name,
                        percent(place.weight.share_of(whole)));
  return text + '.';
}

Table state_table(const Profile& profile) {
  return table_of_waits({"states", "", {}}, profile, false);
}

Table wait_table(const Profile& profile) {
  return table_of_waits({"waits", "", {}, 15}, profile, true);
}

}  // namespace evtool::analysis
