// A profile's tables. Recursion counts once in every total.
#pragma once

#include "model/profile.hpp"

namespace evtool {

struct Weights {
  Weight self;
  Weight total;
};

// By the key that `key_of` gives each node. A node without a key counts nowhere.
using NodeKey = std::function<std::optional<std::uint64_t>(Profile::Id node)>;
std::map<std::uint64_t, Weights> weigh(const Profile& profile, const NodeKey& key_of);

// The largest `self` first, and of equal ones the largest `total`.
std::vector<std::pair<Profile::Id, Weights>> ranked_functions(const Profile& profile);

// Columns for the amounts of `self` and `total`, and their cells. Only a weighted measure has them,
// as otherwise they follow from the counts.
void add_amount_columns(Table& table, const Measure& measure);
void add_amount_cells(Row& row, const Measure& measure, const Weights& weights);

// The function that a user means: by its exact name, its name without the module, or a pattern.
// Throws UsageError if there is none.
Profile::Id find_function(const Profile& profile, const std::string& wanted);

Table function_table(const Profile& profile);
Table module_table(const Profile& profile);
Table line_table(const Profile& profile);
Table tree_table(const Profile& profile, double least_share);
Table caller_table(const Profile& profile, Profile::Id function);
Table callee_table(const Profile& profile, Profile::Id function);

}  // namespace evtool
