// A node's immediate dominator is the nearest node that lies on every path to it from the root. So
// all that a node dominates would die with it.
#pragma once

#include "inspect/heap/object_graph.hpp"

namespace evtool::inspect {

struct Dominators {
  std::vector<u32> order;      // All nodes, each after its dominator. The root is first.
  std::vector<u32> dominator;  // By node.
};

// By Lengauer and Tarjan. The simpler Semi-NCA is quadratic where two lists share their elements.
Dominators find_dominators(const ObjectGraph& graph);

}  // namespace evtool::inspect
