#include "analysis/profile/waits.hpp"

#include <fmt/format.h>

#include <set>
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
                 {function->name, text_or_null(short_place(function->file, function->line))});
  }
  return table;
}

// By node.
std::vector<u8> states_of(const Profile& profile) {
  std::vector<u8> states(profile.nodes.size());
  for (Profile::Id id = 1; id < profile.nodes.size(); ++id) {
    states[id] = states[profile.nodes[id].parent];
    if (profile.nodes[id].parent != Profile::root) continue;
    for (const ThreadStateName& name : thread_state_names) {
      if (profile.functions[profile.function_of(id)].name == fmt::format("[{}]", name.label))
        states[id] = name.code;
    }
  }
  return states;
}

bool may_be_lock(u8 state) { return state == activity::mvar || state == activity::stm; }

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

std::vector<std::pair<std::string, OwnCost>> own_waits(const Profile& profile) {
  const Profile own = own_profile(profile);
  const std::vector<u8> states = states_of(own);
  std::vector<std::tuple<bool, u8, OwnCost>> all;
  for (const u8 state : std::set(states.begin(), states.end())) {
    if (state <= activity::runnable) continue;
    for (OwnCost& cost : own_costs(own, [&](Profile::Id id) { return states[id] == state; }))
      all.emplace_back(!(may_be_lock(state) && cost.name == "Main.main"), state, std::move(cost));
  }
  std::ranges::stable_sort(all, std::greater<>(), [](const auto& entry) {
    return std::pair(std::get<0>(entry), std::get<2>(entry).weight.amount);
  });
  std::vector<std::pair<std::string, OwnCost>> waits;
  waits.reserve(all.size());
  for (auto& [sorts_first, state, cost] : all)
    waits.emplace_back(thread_state_name(state).label, std::move(cost));
  return waits;
}

std::optional<OwnCost> longest_lock_wait(const Profile& profile) {
  const Profile own = own_profile(profile);
  const std::vector<u8> states = states_of(own);
  const auto costs = own_costs(own, [&](Profile::Id id) { return may_be_lock(states[id]); });
  return costs.empty() ? std::nullopt : std::optional(costs[0]);
}

std::uint64_t time_past_lock(const Profile& profile, const std::string& function) {
  const std::vector<u8> states = states_of(profile);
  std::vector<bool> is_inside(profile.nodes.size());
  std::uint64_t total_ns = 0;
  for (Profile::Id id = 1; id < profile.nodes.size(); ++id) {
    is_inside[id] = is_inside[profile.nodes[id].parent] ||
                    profile.functions[profile.function_of(id)].name == function;
    if (is_inside[id] && !may_be_lock(states[id]) && states[id] != activity::runnable)
      total_ns += profile.nodes[id].self.amount;
  }
  return total_ns;
}

}  // namespace evtool::analysis
