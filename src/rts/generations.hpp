// The array of generations (rts/storage/GC.h). It holds the lists of all threads, and shows whether
// a collection is under way. It is found through the heap's blocks, which needs no symbols.
#pragma once

#include <optional>

#include "rts/blocks.hpp"
#include "rts/closure.hpp"

namespace evtool::rts {

// Offsets in a generation. Its size differs between runtimes, so the later fields are given by
// their distance from its end.
namespace generation {
inline constexpr Word no = 0, large_objects = 32, n_new_large_words = 56, threads = 104,
                      weak_ptr_list = 112, to = 120, collections = 128;
inline constexpr Word old_blocks_from_end = 80, live_estimate_from_end = 64,
                      old_threads_from_end = 16;
inline constexpr Word unthreaded_size = 232;
inline constexpr std::array<Word, 2> threaded_sizes{368, 384};
}  // namespace generation

struct Generations {
  static constexpr Word most = 64;

  Word address = 0;
  Word size = 0;  // Of each.
  Word count = 0;
  Word end_of_queue =
      0;  // END_TSO_QUEUE, which ends every list of threads and fills an empty MVar.

  [[nodiscard]] Word at(Word index) const { return address + index * size; }
  [[nodiscard]] Word oldest() const { return count - 1; }
  // A collection writes this word once as it begins, and nothing else writes it.
  [[nodiscard]] Word start_marker() const { return at(1) - generation::live_estimate_from_end; }

  bool is_being_collected(Memory auto& memory, Word index) const {
    return load(memory, at(index + 1) - generation::old_threads_from_end) != end_of_queue ||
           load(memory, at(index + 1) - generation::old_blocks_from_end) != 0;
  }

  bool is_any_being_collected(Memory auto& memory) const {
    for (Word index = 0; index < count; ++index) {
      if (is_being_collected(memory, index)) return true;
    }
    return false;
  }

  // Those that had this generation as their oldest.
  std::uint32_t collections(Memory auto& memory, Word index) const {
    return load_u32(memory, at(index) + generation::collections);
  }

  std::uint32_t all_collections(Memory auto& memory) const {
    std::uint32_t sum = 0;
    for (Word index = 0; index < count; ++index) sum += collections(memory, index);
    return sum;
  }
};

// Reads the array that the generation at `member` belongs to, if its entries have this size.
std::optional<Generations> read_generations(Memory auto& memory, Word member, Word size) {
  const Word number = load_u32(memory, member + generation::no);
  if (number >= Generations::most) return std::nullopt;
  Generations found{member - number * size, size};
  // Each points to the next, and the oldest to itself.
  for (Word next = 0; next != found.at(found.count - 1); ++found.count) {
    const Word own = found.at(found.count);
    next = load(memory, own + generation::to);
    if (found.count == Generations::most || (next != own && next != own + size) ||
        load_u32(memory, own + generation::no) != found.count)
      return std::nullopt;
  }
  found.end_of_queue = load(memory, found.at(1) - generation::old_threads_from_end);
  const bool is_static_constructor = !is_in_heap_range(found.end_of_queue) &&
                                     is_constructor(closure_type(memory, found.end_of_queue));
  return number < found.count && is_static_constructor ? std::optional(found) : std::nullopt;
}

// Nothing before the runtime has made its heap, and often nothing during a collection.
std::optional<Generations> find_generations(Memory auto& memory, Word megablock, bool threaded) {
  if (!is_megablock(memory, megablock)) return std::nullopt;
  Word tried = 0;
  for (Word block = first_block; block < blocks_in_megablock; ++block) {
    const Word member = load(memory, megablock + block * bdescr::size + bdescr::gen);
    if (member == 0 || member == tried) continue;
    tried = member;
    for (const Word size : generation::threaded_sizes) {
      if (const auto found =
              read_generations(memory, member, threaded ? size : generation::unthreaded_size))
        return found;
    }
  }
  return std::nullopt;
}

}  // namespace evtool::rts
