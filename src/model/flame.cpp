#include "model/flame.hpp"

#include "model/weights.hpp"

namespace evtool::model {
namespace {

using Id = Profile::Id;

std::uint64_t least_kept(std::vector<std::uint64_t> totals, std::size_t most_nodes) {
  if (totals.size() <= most_nodes) return 1;
  const auto last = totals.begin() + static_cast<std::ptrdiff_t>(most_nodes / 2);
  std::ranges::nth_element(totals, last, std::greater<>());
  return *last + 1;
}

// Its functions have the ids that they have in `whole`.
Profile folded(const Profile& whole, const std::vector<std::uint64_t>& totals,
               std::uint64_t least) {
  constexpr std::size_t deepest = 2000;
  Profile tree = whole.without_samples();
  std::vector<Id> location_of;
  location_of.reserve(whole.functions.size());
  for (const Profile::Function& function : whole.functions)
    location_of.push_back(tree.add_location(function, function.file, function.line));
  const Id fold = tree.add_location({std::string(smaller_calls), "", ""}, "", 0);

  std::vector<Id> node_of(whole.nodes.size(), Profile::root);
  std::vector<Id> charged(whole.nodes.size(), Profile::root);
  std::vector<std::size_t> depth(whole.nodes.size());
  const auto is_kept = [&](Id id) {
    return id == Profile::root || (totals[id] >= least && depth[id] <= deepest);
  };
  for (Id id = 1; id < whole.nodes.size(); ++id) {
    const Id parent = whole.nodes[id].parent;
    const Id location = location_of[whole.function_of(id)];
    depth[id] = depth[parent] + 1;
    if (totals[id] == 0) continue;
    node_of[id] = is_kept(parent) ? tree.add_child(node_of[parent], is_kept(id) ? location : fold)
                                  : node_of[parent];
    if (whole.nodes[id].self.count == 0) continue;
    charged[id] = is_kept(id) ? node_of[id] : tree.add_child(node_of[id], location);
    tree.nodes[charged[id]].self += whole.nodes[id].self;
  }
  for (const Profile::TimedWeight& timed : whole.over_time)
    tree.over_time.push_back({timed.step, charged[timed.node], timed.weight});
  return tree;
}

}  // namespace

Flame::Flame(const Profile& profile, Interval covered, std::size_t step_count,
             std::size_t most_nodes)
    : extent(covered), steps(step_count) {
  const Profile whole = profile.by_function();
  std::vector<std::uint64_t> totals;
  for (const Weight& total : whole.totals()) totals.push_back(whole.measure.size_of(total));
  least_weight = least_kept(totals, most_nodes);
  tree = folded(whole, totals, least_weight);
  while (tree.nodes.size() > most_nodes && least_weight <= totals[Profile::root] / 2)
    tree = folded(whole, totals, least_weight *= 2);

  function_totals.resize(tree.functions.size());
  for (const auto& [id, weights] : weigh(whole, [&](Id node) { return whole.function_of(node); }))
    function_totals[id] = weights.total;

  for (tree.sort_over_time(); tree.over_time.size() > most_nodes * 2 / 3 && steps % 2 == 0;
       tree.sort_over_time()) {
    steps /= 2;
    for (Profile::TimedWeight& timed : tree.over_time) timed.step /= 2;
  }
}

}  // namespace evtool::model
