#include "inspect/heap/dominators.hpp"

#include <numeric>

namespace evtool::inspect {

namespace {

constexpr u32 no_node = ~u32{0};

// All but `number_` are indexed by the order in which a depth-first search reaches the nodes.
// Nothing is recursive, as a list is as deep as it is long.
class DominatorFinder {
 public:
  explicit DominatorFinder(const ObjectGraph& graph) : graph_(graph) {}

  Dominators run() && {
    search();
    list_predecessors();
    const auto count = static_cast<u32>(order_.size());
    semi_.resize(count);
    std::iota(semi_.begin(), semi_.end(), 0);
    label_ = semi_;
    // A bucket is a list through `dominator`, whose entries are not needed until it is emptied.
    std::vector<u32> bucket(count, no_node);
    std::vector<u32> dominator(count, 0);
    for (u32 node = count - 1;; --node) {
      for (u32 member = bucket[node]; member != no_node;) {
        const u32 least = evaluate(member, node);
        member = std::exchange(dominator[member], semi_[least] < node ? least : node);
      }
      if (node == 0) break;
      semi_[node] = ancestor_[node];
      for (u32 i = first_predecessor_[node]; i < first_predecessor_[node + 1]; ++i)
        semi_[node] = std::min(semi_[node], semi_[evaluate(predecessors_[i], node)]);
      dominator[node] = std::exchange(bucket[semi_[node]], node);
    }
    for (u32 node = 1; node < count; ++node) {
      if (dominator[node] != semi_[node]) dominator[node] = dominator[dominator[node]];
    }
    bucket.resize(graph_.size());
    for (u32 node = 0; node < count; ++node) bucket[order_[node]] = order_[dominator[node]];
    return {std::move(order_), std::move(bucket)};
  }

 private:
  void search() {
    number_.assign(graph_.size(), no_node);
    order_.reserve(graph_.size());
    ancestor_.reserve(graph_.size());
    std::vector<u32> next_edge;
    next_edge.reserve(graph_.size());
    const auto enter = [&](u32 node, u32 parent) {
      number_[node] = static_cast<u32>(order_.size());
      order_.push_back(node);
      ancestor_.push_back(parent);
      next_edge.push_back(graph_.first_edge[node]);
      return number_[node];
    };
    for (u32 at = enter(ObjectGraph::root, no_node); at != no_node;) {
      if (next_edge[at] == graph_.first_edge[order_[at] + 1]) {
        at = ancestor_[at];
      } else if (const u32 target = graph_.edges[next_edge[at]++]; number_[target] == no_node) {
        at = enter(target, at);
      }
    }
  }

  // The edges of the search's own tree are left out, which are most.
  void list_predecessors() {
    const auto for_each_edge = [&](auto visit) {
      auto edge = graph_.edges.begin();
      for (u32 node = 0, index = 0; node < graph_.size(); ++node) {
        for (const u32 end = graph_.first_edge[node + 1]; index < end; ++index, ++edge) {
          if (number_[node] != no_node && ancestor_[number_[*edge]] != number_[node])
            visit(number_[node], number_[*edge]);
        }
      }
    };
    first_predecessor_.assign(order_.size() + 1, 0);
    for_each_edge([&](u32 /*from*/, u32 to) { ++first_predecessor_[to]; });
    std::partial_sum(first_predecessor_.begin(), first_predecessor_.end(),
                     first_predecessor_.begin());
    predecessors_.resize(first_predecessor_.back());
    for_each_edge([&](u32 from, u32 to) { predecessors_[--first_predecessor_[to]] = from; });
    number_ = std::vector<u32>();
  }

  // The node of the least semidominator on the path up from `node`, among those after `current`.
  u32 evaluate(u32 node, u32 current) {
    if (node <= current) return node;
    for (u32 at = node; ancestor_[at] > current; at = ancestor_[at]) path_.push_back(at);
    for (; !path_.empty(); path_.pop_back()) {
      const u32 at = path_.back();
      if (semi_[label_[ancestor_[at]]] < semi_[label_[at]]) label_[at] = label_[ancestor_[at]];
      ancestor_[at] = ancestor_[ancestor_[at]];
    }
    return label_[node];
  }

  const ObjectGraph& graph_;
  std::vector<u32> number_;
  std::vector<u32> order_;
  std::vector<u32> ancestor_;  // At first the parent in the search.
  std::vector<u32> first_predecessor_;
  std::vector<u32> predecessors_;
  std::vector<u32> semi_;
  std::vector<u32> label_;
  std::vector<u32> path_;
};

}  // namespace

Dominators find_dominators(const ObjectGraph& graph) { return DominatorFinder(graph).run(); }

}  // namespace evtool::inspect
