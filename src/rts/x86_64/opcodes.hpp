// The few x86-64 instructions that evtool recognises in GHC's code. Haskell code keeps its stack
// pointer Sp in rbp. Each function takes an instruction's address.
#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <string_view>

#include "rts/closure.hpp"

namespace evtool::rts::x86_64 {

// Of the code that sets up and makes one call, in bytes.
inline constexpr Word longest_call = 192;

constexpr Word sign_extend_byte(Word low_byte) { return ((low_byte & 0xff) ^ 0x80) - 0x80; }

// Where a five-byte instruction with this opcode and a 32-bit distance leads.
std::optional<Word> branch_target(Memory auto& memory, Word at, Word opcode) {
  const Word bytes = load(memory, at);
  if ((bytes & 0xff) != opcode) return std::nullopt;
  return at + 5 + sign_extend(bytes >> 8);
}
std::optional<Word> jump_target(Memory auto& memory, Word at) {
  return branch_target(memory, at, 0xe9);
}

// The target of the direct call that returns to this address.
std::optional<Word> called_before(Memory auto& memory, Word return_address) {
  const auto target = branch_target(memory, return_address - 5, 0xe8);
  return target && memory.is_code(*target) ? target : std::nullopt;
}

// Whether this is where a call to StgRun returns. StgRun is how C enters Haskell.
bool follows_call_to_stg_run(Memory auto& memory, Word return_address) {
  constexpr Word prologue = 0x48'e08948'30ec8348;  // sub $48, %rsp; mov %rsp, %rax; sub ...
  if (!memory.is_code(return_address)) return false;
  const auto target = called_before(memory, return_address);
  return target && load(memory, *target) == prologue;
}

bool follows_system_call(Memory auto& memory, Word at) {
  return load_u16(memory, at - 2) == 0x050f;
}

// The n of `add $n, %rsp`, with which Haskell code pops the padding of a C call.
std::optional<Word> popped_padding(Memory auto& memory, Word at) {
  const Word bytes = load(memory, at);
  if ((bytes & 0xffffff) != 0xc48348) return std::nullopt;
  return bytes >> 24 & 0x7f;
}

// The n of `add $n, %rbp`, or 0 for any other instruction.
inline constexpr Word sp_move_size = 4;
Word sp_move(Memory auto& memory, Word at) {
  const Word bytes = load(memory, at);
  return (bytes & 0xffffff) == 0xc58348 ? sign_extend_byte(bytes >> 24) : 0;
}

// Whether the code just before `code` stored the return address `info`, `offset` bytes above Sp.
bool was_just_stored(Memory auto& memory, Word info, Word code, Word offset) {
  constexpr Word store_constant = 0x45c748;  // movq $info, d(%rbp)
  constexpr Word load_address = 0x058d48;    // lea info(%rip), %rax
  constexpr Word store_address = 0x458948;   // mov %rax, d(%rbp)
  constexpr Word wide_prefix = 0x48;         // All of these begin with it, as does a move of Sp.
  for (Word at = code - 4; code - at < longest_call; --at) {
    const Word bytes = load(memory, at);
    if ((bytes & 0xff) != wide_prefix) continue;
    offset += sp_move(memory, at);
    if ((bytes & 0xffffff) == store_constant && bytes >> 32 == info)
      return sign_extend_byte(bytes >> 24) == offset;
    if ((bytes & 0xffffff) != store_address) continue;
    const Word before = load(memory, at - 7);
    if ((before & 0xffffff) == load_address && at + sign_extend(before >> 24) == info)
      return sign_extend_byte(bytes >> 24) == offset;
  }
  return false;
}

// What the four bytes at `offset` would name if they were an operand: an address, or a distance
// from the next instruction. `code` starts at `address`, and must hold them.
inline std::array<Word, 2> operand_targets(std::string_view code, Word address,
                                           std::size_t offset) {
  std::int32_t operand = 0;
  std::memcpy(&operand, code.data() + offset, sizeof operand);
  return {static_cast<std::uint32_t>(operand),
          address + offset + sizeof operand + static_cast<Word>(operand)};
}

// Calls `visit(target, offset)` for each address that a procedure's code may refer to. Any four
// bytes are taken for an operand, which spares decoding instructions, so most targets are noise.
void for_each_target(std::string_view code, Word address, auto visit) {
  constexpr char short_jump = '\xeb';
  for (std::size_t at = 0; at + 2 <= code.size(); ++at) {
    if (code[at] == short_jump)
      visit(address + at + 2 + sign_extend_byte(static_cast<Word>(code[at + 1])), at);
    // A return point's info table ends with its closure type and the offset of its SRT, which also
    // names what its callees use. A true operand follows an opcode, and not a zero byte.
    const bool is_srt_offset =
        at % word_size == 4 && code.substr(at - 3, 3) == std::string_view("\0\0\0", 3);
    if (at + 4 > code.size() || is_srt_offset) continue;
    for (const Word target : operand_targets(code, address, at)) visit(target, at);
  }
}

// Whether `bytes` begin `back` bytes before the operand at `at`.
constexpr bool has_opcode(std::string_view code, std::size_t at, std::size_t back,
                          std::string_view bytes) {
  return at >= back && code.substr(at - back).starts_with(bytes);
}

// Whether the operand at `at` is that of `leaq label(%rip), %reg`. Position-independent code does
// this before it stores a label.
constexpr bool loads_label(std::string_view code, std::size_t at) {
  return has_opcode(code, at, 2, "\x8d") && (code[at - 1] & 0xc7) == 0x05;
}

// The same, or `movq $label, offset(%rbp)`, as when a return point is pushed.
constexpr bool may_push_label(std::string_view code, std::size_t at) {
  return has_opcode(code, at, 4, "\x48\xc7\x45") || has_opcode(code, at, 7, "\x48\xc7\x85") ||
         loads_label(code, at);
}

// The same, or `movq $label, offset(%r12)`, as when a closure is built in the heap.
constexpr bool may_build_closure(std::string_view code, std::size_t at) {
  return has_opcode(code, at, 5, "\x49\xc7\x44\x24") ||
         has_opcode(code, at, 8, "\x49\xc7\x84\x24") || loads_label(code, at);
}

}  // namespace evtool::rts::x86_64
