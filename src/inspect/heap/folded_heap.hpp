// The dominator tree, folded as a flame graph is. A node joins the group of its kind under its
// dominator's group, or an enclosing group of that kind if there is one. So a chain of a million
// thunks is one group, and so is a tree.
#pragma once

#include "inspect/heap/object_graph.hpp"

namespace evtool::inspect {

struct HeapAmount {
  HeapAmount& operator+=(const HeapAmount& other) {
    objects += other.objects;
    bytes += other.bytes;
    waste_bytes += other.waste_bytes;
    return *this;
  }

  u64 objects = 0;
  u64 bytes = 0;
  u64 waste_bytes = 0;  // In the pinned blocks that they keep alive.
};

struct FoldedGroup {
  u32 parent = 0;
  u32 kind = 0;
  u64 members = 0;
  HeapAmount own = {};
  HeapAmount retained = {};
  std::vector<u32> owners = {};  // If its members are shared: the groups that point to them most.
};

struct FoldedHeap {
  std::vector<ObjectKind> kinds;
  std::vector<HeapAmount> census;  // By kind.
  std::vector<FoldedGroup>
      groups;  // Only the largest. The root is first, and a parent before its children.
  u64 unsound_pointers = 0;
};

FoldedHeap fold_heap(std::unique_ptr<HeapImage> image);

}  // namespace evtool::inspect
