#include "inspect/heap/dominators.hpp"

#include <random>

#include "catch.hpp"

namespace evtool::inspect {
namespace {

std::vector<bool> reachable_without(const ObjectGraph& graph, u32 removed) {
  std::vector<bool> reached(graph.size());
  for (std::vector<u32> work{ObjectGraph::root}; !work.empty();) {
    const u32 node = work.back();
    work.pop_back();
    if (node == removed || reached[node]) continue;
    reached[node] = true;
    for (u32 i = graph.first_edge[node]; i < graph.first_edge[node + 1]; ++i)
      work.push_back(graph.edges[i]);
  }
  return reached;
}

TEST_CASE("a node dominates exactly those that cannot be reached without it") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  for (int round = 0; round < 100; ++round) {
    const auto size = static_cast<u32>(2 + random() % 30);
    std::vector<std::vector<u32>> targets(size);
    for (u32 node = 1; node < size; ++node) targets[random() % node].push_back(node);
    for (auto more = random() % (std::size_t{2} * size); more > 0; --more)
      targets[random() % size].push_back(static_cast<u32>(1 + random() % (size - 1)));
    ObjectGraph graph;
    graph.first_edge = {0};
    for (std::vector<u32>& own : targets) {
      std::ranges::shuffle(own, random);
      graph.kind_of.push_back(0);
      graph.edges.insert(graph.edges.end(), own.begin(), own.end());
      graph.first_edge.push_back(static_cast<u32>(graph.edges.size()));
    }
    const Dominators found = find_dominators(graph);
    for (u32 removed = 1; removed < size; ++removed) {
      const std::vector<bool> reached = reachable_without(graph, removed);
      for (u32 node = 1; node < size; ++node) {
        u32 above = node;
        while (above != removed && above != ObjectGraph::root) above = found.dominator[above];
        REQUIRE((above == removed) == !reached[node]);
      }
    }
  }
}

}  // namespace
}  // namespace evtool::inspect
