// Sums over a profile's tree. Recursion counts once in every total.
#pragma once

#include "model/profile.hpp"

namespace evtool::model {

struct Weights {
  Weight self;
  Weight total;
};

// By node: the children that have samples.
std::vector<std::vector<Profile::Id>> children_of(const Profile& profile,
                                                  const std::vector<Weight>& totals);

// By the key that `key_of` gives each node. A node without a key counts nowhere.
using NodeKey = std::function<std::optional<std::uint64_t>(Profile::Id node)>;
std::map<std::uint64_t, Weights> weigh(const Profile& profile, const NodeKey& key_of);

}  // namespace evtool::model
