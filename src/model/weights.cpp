#include "model/weights.hpp"

namespace evtool::model {

std::vector<std::vector<Profile::Id>> children_of(const Profile& profile,
                                                  const std::vector<Weight>& totals) {
  std::vector<std::vector<Profile::Id>> children(profile.nodes.size());
  for (Profile::Id id = 1; id < profile.nodes.size(); ++id) {
    if (totals[id].count != 0) children[profile.nodes[id].parent].push_back(id);
  }
  return children;
}

std::map<std::uint64_t, Weights> weigh(const Profile& profile, const NodeKey& key_of) {
  const auto totals = profile.totals();
  const auto children = children_of(profile, totals);
  std::map<std::uint64_t, Weights> weights;
  IntMap<std::uint32_t> on_path;
  std::vector<std::pair<Profile::Id, bool>> work;  // A node, and whether it is being left.
  for (const Profile::Id top : children[Profile::root]) work.emplace_back(top, false);
  while (!work.empty()) {
    const auto [node, leaving] = work.back();
    work.pop_back();
    const auto key = key_of(node);
    if (leaving) {
      --on_path[key.value_or(0)];
      continue;
    }
    if (key) {
      weights[*key].self += profile.nodes[node].self;
      if (on_path[*key]++ == 0) weights[*key].total += totals[node];
      work.emplace_back(node, true);
    }
    for (const Profile::Id child : children[node]) work.emplace_back(child, false);
  }
  return weights;
}

}  // namespace evtool::model
