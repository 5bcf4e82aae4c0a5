#include "gate/flame_shifts.hpp"

#include "base/escape.hpp"
#include "gate/change.hpp"

namespace evtool::gate {

using namespace model;

void compare_flame(Flame& flame, const Profile& before) {
  const Profile& tree = flame.tree;
  const auto totals = tree.totals();
  if (before.weight().count == 0 || before.measure.name != tree.measure.name) return;
  // By name alone: a library's file name may change with its version.
  using Path = std::pair<Profile::Id, std::string_view>;
  std::map<Path, Profile::Id> paths;
  std::vector<Profile::Id> same_path(tree.nodes.size(), Profile::root);
  for (Profile::Id id = 1; id < tree.nodes.size(); ++id) {
    const Path path{same_path[tree.nodes[id].parent], tree.functions[tree.function_of(id)].name};
    same_path[id] = paths.try_emplace(path, id).first->second;
  }
  std::vector<Weight> weights(tree.nodes.size());
  for (Profile::Id id = 1; id < tree.nodes.size(); ++id) weights[same_path[id]] += totals[id];

  const Profile old_tree = before.by_function();
  const auto old_weights = old_tree.totals();
  std::vector<std::optional<Profile::Id>> match(old_tree.nodes.size());
  std::vector<Weight> earlier(tree.nodes.size());
  match[Profile::root] = Profile::root;
  for (Profile::Id id = 1; id < old_tree.nodes.size(); ++id) {
    const auto parent = match[old_tree.nodes[id].parent];
    if (!parent) continue;
    const auto found = paths.find({*parent, old_tree.functions[old_tree.function_of(id)].name});
    if (found != paths.end()) match[id] = found->second;
    const auto folded = found != paths.end() ? found : paths.find({*parent, smaller_calls});
    if (folded != paths.end()) earlier[folded->second] += old_weights[id];
  }

  const Weight old_whole = before.weight();
  const Weight whole = totals[Profile::root];
  flame.shifts.assign(tree.nodes.size(), {1, 1, false});
  for (Profile::Id id = 1; id < tree.nodes.size(); ++id) {
    const Weight& then = earlier[same_path[id]];
    const Weight& now = weights[same_path[id]];
    const double evidence = evidence_between_shares(
        ratio(then.count, old_whole.count), static_cast<double>(old_whole.count),
        ratio(now.count, whole.count), static_cast<double>(whole.count));
    flame.shifts[id] = {then.share_of(old_whole), now.share_of(whole),
                        is_beyond_noise(evidence, tree.nodes.size())};
  }
}

void compare_flame(Flame& flame, const Metrics& before, const Metrics& after) {
  const Profile& tree = flame.tree;
  if (!before.value("profile.samples")) return;
  flame.shifts_by_function = true;
  flame.shifts.assign(tree.nodes.size(), {1, 1, false});
  for (Profile::Id id = 1; id < tree.nodes.size(); ++id) {
    const std::string name = printable(tree.functions[tree.function_of(id)].name);
    const auto path = after.find("profile.functions." + name + ".total_share");
    const Change change =
        (path ? change_of(*path, before, after) : std::nullopt).value_or(Change{.evidence = 0});
    flame.shifts[id] = {change.before, change.after,
                        is_beyond_noise(change.evidence, tree.functions.size())};
  }
}

}  // namespace evtool::gate
