// A view of a process's memory. Everything in this folder reads through one, so the same code
// serves the agent's own process, a binary on disk and a test's fake.
#pragma once

#include <concepts>
#include <cstdint>

namespace evtool::rts {

using Word = std::uint64_t;
inline constexpr Word word_size = 8;

template <class M>
concept Memory = requires(M& memory, Word address, Word& value) {
  // Reads a word at any alignment. It returns false where a load would fault.
  { memory.read(address, value) } -> std::same_as<bool>;
  // Whether the address is in a segment of code that is known to be loaded.
  { memory.is_code(address) } -> std::same_as<bool>;
  // That, or in memory that could hold code which was loaded later.
  { memory.may_be_code(address) } -> std::same_as<bool>;
};

// Returns 0 where the memory cannot be read.
Word load(Memory auto& memory, Word address) {
  Word value = 0;
  return memory.read(address, value) ? value : 0;
}

std::uint32_t load_u32(Memory auto& memory, Word address) {
  return static_cast<std::uint32_t>(load(memory, address));
}

std::uint16_t load_u16(Memory auto& memory, Word address) {
  return static_cast<std::uint16_t>(load(memory, address));
}

// Widens the low 32 bits as a signed distance.
constexpr Word sign_extend(Word low_half) {
  return static_cast<Word>(static_cast<std::int32_t>(low_half));
}

// The runtime reserves a terabyte for its heap at this address, and loads no code into it.
inline constexpr Word usual_heap_start = 0x42'0000'0000;

constexpr bool is_in_heap_range(Word address) { return address - usual_heap_start < Word{1} << 40; }

}  // namespace evtool::rts
