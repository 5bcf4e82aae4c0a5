#include "model/flame.hpp"

namespace evtool::model {
namespace {

constexpr std::size_t most_nodes = 12'000;
constexpr std::size_t most_timed_weights = 100'000;
constexpr std::size_t deepest = 600;

std::uint64_t least_kept(std::vector<std::uint64_t> totals) {
  if (totals.size() <= most_nodes) return 1;
  std::ranges::nth_element(totals, totals.begin() + most_nodes, std::greater<>());
  return totals[most_nodes] + 1;
}

}  // namespace

Flame::Flame(const Profile& profile, Interval covered, std::size_t step_count)
    : extent(covered), steps(step_count) {
  const Profile whole = profile.by_function();
  std::vector<std::uint64_t> totals;
  for (const Weight& total : whole.totals()) totals.push_back(whole.measure.size_of(total));
  least_weight = least_kept(totals);
  tree.measure = whole.measure;

  std::vector<Profile::Id> node_of(whole.nodes.size(), Profile::root);
  std::vector<std::size_t> depth(whole.nodes.size());
  const auto is_kept = [&](Profile::Id id) {
    return totals[id] >= least_weight && depth[id] <= deepest;
  };
  for (Profile::Id id = 1; id < whole.nodes.size(); ++id) {
    const Profile::Id parent = whole.nodes[id].parent;
    depth[id] = depth[parent] + 1;
    if (parent == Profile::root || is_kept(parent)) {
      const Profile::Function function =
          is_kept(id) ? whole.functions[whole.function_of(id)]
                      : Profile::Function{std::string(smaller_calls), "", ""};
      node_of[id] = tree.add_child(node_of[parent],
                                   tree.add_location(function, function.file, function.line));
    } else {
      node_of[id] = node_of[parent];
    }
    tree.nodes[node_of[id]].self += whole.nodes[id].self;
  }

  for (const Profile::TimedWeight& timed : whole.over_time)
    tree.over_time.push_back({timed.step, node_of[timed.node], timed.weight});
  for (tree.sort_over_time(); tree.over_time.size() > most_timed_weights && steps % 2 == 0;
       tree.sort_over_time()) {
    steps /= 2;
    for (Profile::TimedWeight& timed : tree.over_time) timed.step /= 2;
  }
}

}  // namespace evtool::model
