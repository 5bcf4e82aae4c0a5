#include "inspect/heap/folded_heap.hpp"

#include "inspect/heap/dominators.hpp"

namespace evtool::inspect {

namespace {

class HeapFolder {
 public:
  explicit HeapFolder(const ObjectGraph& graph)
      : graph_(graph), tree_(find_dominators(graph)), group_of_(graph.size()) {}

  FoldedHeap run() && {
    FoldedHeap heap{
        graph_.kinds, std::vector<HeapAmount>(graph_.kinds.size()), {}, graph_.unsound_pointers};
    const auto charge = [&](u32 node, const HeapAmount& amount) {
      groups_[group_of_[node]].own += amount;
      heap.census[graph_.kind_of[node]] += amount;
    };
    for (const u32 node : std::span(tree_.order).subspan(1)) {
      const u32 kind = graph_.kind_of[node];
      const u32 above = group_of_[tree_.dominator[node]];
      group_of_[node] = graph_.kinds[kind].is_transparent ? above : group_under(above, kind);
      groups_[group_of_[node]].members += graph_.kinds[kind].is_transparent ? 0 : 1;
      if (graph_.kinds[kind].is_on_heap)
        charge(node, {1, graph_.words_of[node] * rts::word_size, 0});
    }
    for (const auto& [node, bytes] : graph_.pinned_waste) charge(node, {0, 0, bytes});
    for (std::size_t i = groups_.size(); i-- > 0;) {
      groups_[i].retained += groups_[i].own;
      if (i != 0) groups_[groups_[i].parent].retained += groups_[i].retained;
    }
    heap.groups = keep_largest();
    find_owners(heap.groups);
    return heap;
  }

 private:
  u32 group_under(u32 parent, u32 kind) {
    const auto [known, is_new] = children_.try_emplace(pack(parent, kind), 0);
    if (!is_new) return known->second;
    // The bound keeps a chain of many different kinds from taking quadratic time.
    constexpr int farthest = 256;
    u32 enclosing = parent;
    for (int steps = 0; enclosing != 0 && groups_[enclosing].kind != kind && steps < farthest;
         ++steps)
      enclosing = groups_[enclosing].parent;
    if (groups_[enclosing].kind == kind) return known.value() = enclosing;
    groups_.push_back({parent, kind});
    return known.value() = static_cast<u32>(groups_.size() - 1);
  }

  // Afterwards `kept_as_` has each group's new number, or that of its nearest kept ancestor.
  std::vector<FoldedGroup> keep_largest() {
    constexpr std::size_t most_groups = 2000;
    constexpr u64 least_fraction = 10'000;
    const auto size_of = [](const FoldedGroup& group) {
      return group.retained.bytes + group.retained.waste_bytes;
    };
    std::vector<u64> sizes;
    std::ranges::transform(groups_, std::back_inserter(sizes), size_of);
    std::ranges::sort(sizes, std::greater<>());
    const u64 too_small =
        std::max(sizes[0] / least_fraction, sizes.size() > most_groups ? sizes[most_groups] : 0);
    std::vector<FoldedGroup> kept{groups_[0]};
    kept_as_.assign(groups_.size(), 0);
    for (std::size_t i = 1; i < groups_.size(); ++i) {
      kept_as_[i] = kept_as_[groups_[i].parent];
      if (size_of(groups_[i]) <= too_small) continue;
      kept.emplace_back(groups_[i]).parent = kept_as_[i];
      kept_as_[i] = static_cast<u32>(kept.size() - 1);
    }
    return kept;
  }

  // A pointer from another node than its target's dominator is one of several ways to the target.
  void find_owners(std::vector<FoldedGroup>& kept) {
    constexpr std::size_t most_owners = 3;
    const auto encloses = [&](u32 outer, u32 inner) {
      while (inner > outer) inner = kept[inner].parent;
      return inner == outer;
    };
    IntMap<u64> pointers;
    auto edge = graph_.edges.begin();
    for (u32 node = 0, index = 0; node < graph_.size(); ++node) {
      for (const u32 end = graph_.first_edge[node + 1]; index < end; ++index, ++edge) {
        const u32 to = group_of_[*edge];
        if (tree_.dominator[*edge] != node && kept_as_[to] != kept_as_[groups_[to].parent] &&
            !graph_.kinds[graph_.kind_of[*edge]].is_transparent)
          ++pointers[pack(kept_as_[to], kept_as_[group_of_[node]])];
      }
    }
    std::vector<std::pair<u64, u64>> sorted(pointers.begin(), pointers.end());
    std::ranges::sort(sorted, {},
                      [](const auto& entry) { return std::pair(~entry.second, entry.first); });
    for (const auto& [key, count] : sorted) {
      const auto to = static_cast<u32>(key >> 32);
      const auto from = static_cast<u32>(key);
      if (kept[to].owners.size() < most_owners && from != 0 && !encloses(to, from))
        kept[to].owners.push_back(from);
    }
    for (FoldedGroup& group : kept) {
      if (group.owners == std::vector{group.parent}) group.owners.clear();
    }
  }

  const ObjectGraph& graph_;
  Dominators tree_;
  std::vector<u32> group_of_;
  std::vector<FoldedGroup> groups_{1};
  IntMap<u32> children_;
  std::vector<u32> kept_as_;
};

}  // namespace

FoldedHeap fold_heap(std::unique_ptr<HeapImage> image) {
  const ObjectGraph graph = trace_heap(*image);
  image.reset();
  return HeapFolder(graph).run();
}

}  // namespace evtool::inspect
