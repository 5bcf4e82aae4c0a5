// The live objects of a heap and the pointers between them, traced from its roots. Each stack frame
// is a node too. Only shapes are kept, and none of the program's data.
#pragma once

#include <deque>

#include "evtool/events/recording.hpp"
#include "inspect/heap/heap_image.hpp"

namespace evtool::inspect {

// What the nodes of one info table share.
struct ObjectKind {
  u8 role = heap_role::object;
  u8 closure_type = 0;
  Word code = 0;          // Of a function, thunk, frame or CAF.
  std::string name = {};  // Of a constructor, as the runtime has it.
  // It says nothing of the program, so paths leave it out: an indirection or a static table, say.
  bool is_transparent = false;
  bool is_on_heap = false;
};

// Deques, as growing a vector would need room for it twice.
struct ObjectGraph {
  static constexpr u32 root = 0;

  [[nodiscard]] u32 size() const { return static_cast<u32>(kind_of.size()); }

  std::vector<ObjectKind> kinds;
  std::deque<u32> kind_of;
  std::deque<u32> words_of;
  std::deque<u32> first_edge;  // With one more entry for the end.
  std::deque<u32> edges;
  // The unused bytes of each pinned block, by the first live object that was found in it.
  std::vector<std::pair<u32, u32>> pinned_waste;
  u64 unsound_pointers = 0;
};

// It marks the objects in the image, which is of no further use. Throws Error if there are too
// many.
ObjectGraph trace_heap(HeapImage& image);

}  // namespace evtool::inspect
