#include "model/profile.hpp"

namespace evtool::model {

Profile::Id Profile::add_location(const Function& function, std::string_view file,
                                  std::uint32_t line) {
  const auto [named, is_new] =
      function_ids_.try_emplace({function.name, function.module}, functions.size());
  if (is_new) functions.push_back(function);
  Function& known = functions[named->second];
  const bool is_earlier = known.file == function.file && function.line < known.line;
  const bool is_own = known.is_own || function.is_own;
  if (function.line != 0 && (known.line == 0 || is_earlier)) known = function;
  known.is_own = is_own;

  const Location location{named->second, files.intern(file), line};
  const auto [at, added] =
      location_ids_.try_emplace({location.function, location.file, line}, locations.size());
  if (added) locations.push_back(location);
  return at->second;
}

Profile::Id Profile::add_child(Id parent, Id location) {
  const auto [at, added] = children_.try_emplace(pack(parent, location), nodes.size());
  if (added) nodes.push_back({parent, location, {}});
  return at->second;
}

void Profile::add(const Profile& other) {
  if (other.measure.period != measure.period) measure.period = 0;
  std::vector<Id> location_of;
  location_of.reserve(other.locations.size());
  for (const Location& at : other.locations)
    location_of.push_back(
        add_location(other.functions[at.function], other.files[at.file], at.line));
  std::vector<Id> node_of(other.nodes.size(), root);
  for (Id id = 1; id < other.nodes.size(); ++id) {
    node_of[id] = add_child(node_of[other.nodes[id].parent], location_of[other.nodes[id].location]);
    nodes[node_of[id]].self += other.nodes[id].self;
  }
  if (!over_time.empty() || !other.over_time.empty()) put_all_at_start();
}

void Profile::put_all_at_start() {
  over_time.clear();
  for (Id id = 1; id < nodes.size(); ++id) {
    if (nodes[id].self.count != 0) over_time.push_back({0, id, nodes[id].self});
  }
}

Weight Profile::weight() const {
  Weight sum;
  for (const Node& node : nodes) sum += node.self;
  return sum;
}

std::vector<Weight> Profile::totals() const {
  std::vector<Weight> total(nodes.size());
  for (std::size_t id = nodes.size() - 1; id > root; --id) {
    total[id] += nodes[id].self;
    total[nodes[id].parent] += total[id];
  }
  return total;
}

std::vector<Profile::Id> Profile::path_up(Id node) const {
  std::vector<Id> path;
  for (; node != root; node = nodes[node].parent) path.push_back(node);
  return path;
}

void Profile::sort_over_time() {
  const auto key = [](const TimedWeight& timed) { return pack(timed.step, timed.node); };
  std::ranges::sort(over_time, {}, key);
  std::vector<TimedWeight> joined;
  for (const TimedWeight& timed : over_time) {
    if (!joined.empty() && key(joined.back()) == key(timed)) {
      joined.back().weight += timed.weight;
    } else {
      joined.push_back(timed);
    }
  }
  over_time = std::move(joined);
}

Profile Profile::without_samples() const {
  Profile empty;
  empty.source = source;
  empty.event = event;
  empty.measure = measure;
  return empty;
}

Profile Profile::inverted() const {
  Profile turned = without_samples();
  std::vector<Id> location_of;
  location_of.reserve(locations.size());
  for (const Location& at : locations)
    location_of.push_back(turned.add_location(functions[at.function], files[at.file], at.line));
  for (Id id = 1; id < nodes.size(); ++id) {
    if (nodes[id].self.count == 0) continue;
    Id node = root;
    for (const Id step : path_up(id))
      node = turned.add_child(node, location_of[nodes[step].location]);
    turned.nodes[node].self += nodes[id].self;
  }
  return turned;
}

Profile Profile::by_function() const {
  Profile merged = without_samples();
  std::vector<Id> location_of;
  location_of.reserve(functions.size());
  for (const Function& function : functions) {
    location_of.push_back(merged.add_location(function, function.file, function.line));
  }
  const auto total = totals();
  std::vector<Id> node_of(nodes.size(), root);
  for (Id id = 1; id < nodes.size(); ++id) {
    if (total[id].count == 0) continue;
    node_of[id] = merged.add_child(node_of[nodes[id].parent], location_of[function_of(id)]);
    merged.nodes[node_of[id]].self += nodes[id].self;
  }
  for (const TimedWeight& timed : over_time) {
    if (nodes[timed.node].self.count == 0) continue;
    merged.over_time.push_back({timed.step, node_of[timed.node], timed.weight});
  }
  return merged;
}

}  // namespace evtool::model
