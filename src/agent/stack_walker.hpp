// Finds the Haskell stack of an interrupted x86-64 thread, without symbols or DWARF.
//
// It is a pure function of the registers and a view of memory, which offers:
//   bool read(Word address, Word& value)  false where a load would fault; any alignment
//   bool is_code(Word address)            in a segment of code that was loaded at start-up
//   bool may_be_code(Word address)        that, or memory that could hold code loaded later
// Whatever they hold, it reads a bounded number of words and nothing but through the view.
#pragma once

#include <algorithm>
#include <utility>

#include "agent/protocol.hpp"
#include "rts/info_table.hpp"

namespace evtool::agent {

using rts::Word;
using rts::word_size;

struct Registers {
  Word ip;
  Word machine_sp;
  Word haskell_sp;  // rbp
  Word base;        // r13, BaseReg
};

struct ThreadFacts {
  Word self = 0;       // pthread_self()
  Word last_base = 0;  // Of the capability that it last held; updated by the walk.
  bool is_main = false;
  Word stack_top = 0;  // Nothing of the machine stack lies above it; 0 if unknown.
};

struct Walk {
  Doing doing = Doing::unknown;
  StackState state = StackState::none;
  uint32_t haskell_thread = 0;
  uint32_t capability = no_capability;
  std::size_t depth = 0;
  std::array<Word, most_frames> frames;
};

template <class Memory>
class StackWalker {
 public:
  StackWalker(Memory& memory, ThreadFacts& thread, Walk& out)
      : memory_(memory), thread_(thread), out_(out) {}

  void walk(const Registers& registers) {
    const bool in_haskell = is_haskell_depth(registers.machine_sp) ||
                            is_haskell_depth(registers.machine_sp + word_size);
    const Word call_slot = in_haskell ? 0 : find_call_from_haskell(registers.machine_sp);
    const Word base = find_capability(registers, call_slot);
    if (base != 0) out_.capability = static_cast<uint32_t>(load(base + cap_number)) & no_capability;
    Chunk chunk;
    if (base == 0 || (load(base + cap_in_haskell) & 0xff) != 1) {
      out_.doing = in_haskell || call_slot != 0 ? Doing::foreign : Doing::runtime;
      return;
    }
    out_.state = StackState::incomplete;
    out_.doing = call_slot != 0 ? Doing::c_call : Doing::haskell;
    if (!find_stack(base, chunk)) return;

    // A C call leaves its Haskell caller on the machine stack only.
    if (call_slot != 0) out_.frames[out_.depth++] = load(call_slot) - 1;
    const Word code = call_slot != 0 ? out_.frames[0] : registers.ip;
    if (chunk.holds(registers.haskell_sp) && search(registers.haskell_sp, chunk, code)) return;
    if (call_slot == 0 && !in_haskell && !chunk.holds(registers.haskell_sp)) {
      // The scheduler sets its flag a little before it enters Haskell and after it is back.
      out_.doing = Doing::runtime;
      out_.state = StackState::none;
    }
    // C saves rbp before it reuses it, and the outermost copy is the one from Haskell. It may save
    // SpLim too, above which lie stale frames that can chain up to the live ones.
    int tries = 3;
    Word limit = chunk.low + reserved_stack_words * word_size;
    for (Word slot = call_slot; slot > registers.machine_sp && tries > 0;) {
      const Word saved = load(slot -= word_size);
      if (!chunk.holds(saved) || (saved == limit && std::exchange(limit, 0) != 0)) continue;
      if (search(saved, chunk, code)) return;
      --tries;
    }
  }

 private:
  // From BaseReg. These hold from GHC 8.10 on.
  static constexpr Word base_in_capability = 24;
  static constexpr Word current_tso = 872;
  static constexpr Word cap_number = 920;
  static constexpr Word cap_running_task = 928;
  static constexpr Word cap_in_haskell = 936;
  // StgRun reserves this much machine stack, and Haskell code keeps the stack pointer below it.
  static constexpr Word stg_run_frame = 16384 + 48;

  // SpLim is this far above a chunk's start.
  static constexpr Word reserved_stack_words = 21;

  static constexpr Word deepest_c_stack = 128 << 10;
  static constexpr Word most_starts = 160;
  static constexpr Word longest_call = 192;  // In bytes of code.
  static constexpr std::size_t most_steps = 2048;
  static constexpr std::size_t frames_kept_when_cut = 128;

  struct Chunk {
    Word low = 0;
    Word high = 0;
    Word saved_sp = 0;
    [[nodiscard]] bool holds(Word address) const {
      return address >= low && address < high && address % word_size == 0;
    }
  };

  Word load(Word address) {
    Word value = 0;
    return memory_.read(address, value) ? value : 0;
  }

  uint32_t closure_type(Word closure) {
    const Word info = closure % word_size == 0 ? load(closure) : 0;
    return memory_.may_be_code(info) ? static_cast<uint32_t>(load(info - rts::type_offset)) : 0;
  }

  static Word sign_extend_byte(Word low_byte) { return ((low_byte & 0xff) ^ 0x80) - 0x80; }
  static Word sign_extend(Word low_half) {
    return static_cast<Word>(static_cast<std::int32_t>(low_half));
  }

  // Whether the slot above StgRun's frame holds the return address of a call to StgRun.
  bool is_haskell_depth(Word machine_sp) {
    constexpr Word call_opcode = 0xe8;
    constexpr Word stg_run_prologue =
        0x48'e08948'30ec8348;  // sub $48, %rsp; mov %rsp, %rax; sub ...
    const Word return_address = load(machine_sp + stg_run_frame);
    if (!memory_.is_code(return_address)) return false;
    const Word call = load(return_address - 5);
    const Word target = return_address + sign_extend(call >> 8);
    return (call & 0xff) == call_opcode && memory_.is_code(target) &&
           load(target) == stg_run_prologue;
  }

  // The slot of the return address into Haskell, or 0. The code there pops the call's padding.
  Word find_call_from_haskell(Word machine_sp) {
    constexpr Word pop_padding = 0xc48348;  // add $n, %rsp
    const Word depth = thread_.stack_top > machine_sp ? thread_.stack_top - machine_sp : ~Word{0};
    const Word reach = std::min(deepest_c_stack, depth - std::min(depth, stg_run_frame));
    Word value = 0;
    for (Word slot = machine_sp; slot - machine_sp < reach && memory_.read(slot, value);
         slot += word_size) {
      if (!memory_.is_code(value)) continue;
      const Word code = load(value);
      if ((code & 0xffffff) == pop_padding &&
          is_haskell_depth(slot + word_size + (code >> 24 & 0x7f)))
        return slot;
    }
    return 0;
  }

  // A task starts with its thread's id in the threaded RTS, and with its capability in the other.
  bool holds_capability(Word base) {
    if (base % word_size != 0 || base < base_in_capability ||
        !memory_.is_code(load(base - word_size)))
      return false;
    const Word owner = load(load(base + cap_running_task));
    return owner == thread_.self || (thread_.is_main && owner == base - base_in_capability);
  }

  Word find_capability(const Registers& registers, Word call_slot) {
    if (holds_capability(registers.base)) return thread_.last_base = registers.base;
    if (holds_capability(thread_.last_base)) return thread_.last_base;
    constexpr Word saved_registers_reach = 48 * word_size;
    for (Word slot = call_slot;
         slot > registers.machine_sp && call_slot - slot < saved_registers_reach;) {
      const Word saved = load(slot -= word_size);
      if (saved % 16 == 8 && holds_capability(saved)) return thread_.last_base = saved;
    }
    return 0;
  }

  // Where a TSO names its capability tells its layout: profiling adds 16 bytes to every header,
  // and GHC 9.10 adds 8 before the id.
  bool find_stack(Word base, Chunk& chunk) {
    constexpr Word stack_field = 24;
    constexpr Word id_before_cap = 24;
    const Word tso = load(base + current_tso);
    if (closure_type(tso) != rts::tso) return false;
    for (const Word cap_field : {72U, 80U, 88U, 96U}) {
      if (load(tso + cap_field) != base - base_in_capability) continue;
      profiling_header_ = cap_field >= 88 ? 16 : 0;
      out_.haskell_thread = static_cast<uint32_t>(load(tso + cap_field - id_before_cap));
      return read_chunk(load(tso + stack_field + profiling_header_), chunk);
    }
    return false;
  }

  bool read_chunk(Word object, Chunk& chunk) {
    if (closure_type(object) != rts::stack) return false;
    const Word fields = object + word_size + profiling_header_;
    chunk.saved_sp = load(fields + word_size);
    chunk.low = fields + 2 * word_size;
    chunk.high = chunk.low + static_cast<uint32_t>(load(fields)) * word_size;
    return true;
  }

  // Sp need not point at a frame: arguments and half-built frames may come first.
  bool search(Word sp, const Chunk& chunk, Word code) {
    const std::size_t known = out_.depth;
    steps_left_ = 3 * most_steps;
    for (Word start = sp;
         chunk.holds(start) && start - sp < most_starts * word_size && steps_left_ > 0;
         start += word_size) {
      const StackState state = follow(start, chunk, code, start - sp);
      if (state != StackState::none) {
        out_.state = state;
        if (state == StackState::cut && out_.depth > frames_kept_when_cut)
          out_.depth = frames_kept_when_cut;
        return true;
      }
      out_.depth = known;
    }
    return false;
  }

  // By how much the instruction at `at` moves Sp, if it is `add $n, %rbp`.
  Word sp_move(Word at) {
    const Word code = load(at);
    return (code & 0xffffff) == 0xc58348 ? sign_extend_byte(code >> 24) : 0;
  }

  // Whether the code just before `code` stored this return address `offset` bytes above Sp.
  bool was_just_stored(Word info, Word code, Word offset) {
    constexpr Word store_constant = 0x45c748;  // movq $info, d(%rbp)
    constexpr Word load_address = 0x058d48;    // lea info(%rip), %rax; mov %rax, d(%rbp)
    constexpr Word store_address = 0x458948;
    constexpr Word wide_prefix = 0x48;  // Of all these, and of a move of Sp.
    for (Word at = code - 4; code - at < longest_call; --at) {
      const Word bytes = load(at);
      if ((bytes & 0xff) != wide_prefix) continue;
      offset += sp_move(at);
      if ((bytes & 0xffffff) == store_constant && bytes >> 32 == info)
        return sign_extend_byte(bytes >> 24) == offset;
      if ((bytes & 0xffffff) != store_address) continue;
      const Word before = load(at - 7);
      if ((before & 0xffffff) == load_address && at + sign_extend(before >> 24) == info)
        return sign_extend_byte(bytes >> 24) == offset;
    }
    return false;
  }

  // A procedure's own frame is on the stack from just before a call until some time after it.
  bool is_own_frame(Word info, Word code, Word offset) {
    constexpr Word longest_continuation = 4096;
    if (was_just_stored(info, code, offset)) return true;
    const bool just_popped = static_cast<std::int64_t>(sp_move(code - 4)) > 0;
    if (just_popped) return false;
    if (code >= info) return code - info < longest_continuation && is_one_procedure(info, code);
    if (info - code >= longest_call || !is_one_procedure(code & ~(word_size - 1), info))
      return false;
    // If Sp has yet to move for this call, the frame is that of a recursive caller.
    for (Word at = code; at < info; ++at) {
      if (sp_move(at) != 0) return false;
    }
    return true;
  }

  bool is_one_procedure(Word from, Word to) {
    Word layout = load(from);
    for (Word at = from + word_size; at + word_size <= to; at += word_size) {
      const Word type = load(at);
      if (rts::starts_procedure(layout, type)) return false;
      layout = type;
    }
    return true;
  }

  // In words, or 0 if there is no frame at `at`.
  Word frame_size(Word at, Word info, uint32_t& type) {
    constexpr Word bco_bitmap = 40;
    if (info % word_size != 0 || !memory_.may_be_code(info)) return 0;
    type = static_cast<uint32_t>(load(info - rts::type_offset));
    if (!rts::is_frame(type)) return 0;
    const Word layout = load(info - rts::layout_offset);
    switch (type) {
      case rts::ret_big:
        return 1 + load(info + sign_extend(layout));
      case rts::ret_fun:
        return 3 + load(at + word_size);
      case rts::ret_bco:
        return 2 + load(load(at + word_size) + bco_bitmap + profiling_header_);
      default:
        return 1 + (layout & 63);
    }
  }

  // `none` unless the frames end exactly on their chunk's last one, or go on past the limits.
  StackState follow(Word at, Chunk chunk, Word code, Word above_sp) {
    bool start_is_sound = false;
    for (std::size_t step = 0; step < most_steps && out_.depth < most_frames; ++step) {
      if (steps_left_-- <= 0) return StackState::none;
      const Word info = chunk.holds(at) ? load(at) : 0;
      uint32_t type = 0;
      const Word size = frame_size(at, info, type);
      const bool fits = size != 0 && size <= (chunk.high - at) / word_size;
      const bool is_last = type == rts::stop_frame || type == rts::underflow_frame;
      if (!fits || is_last != (at + size * word_size == chunk.high)) {
        return start_is_sound ? StackState::incomplete : StackState::none;
      }
      if (type == rts::stop_frame) return StackState::complete;
      if (type == rts::underflow_frame) {
        start_is_sound = true;
        if (!read_chunk(load(at + word_size), chunk)) return StackState::incomplete;
        at = chunk.saved_sp;
        continue;
      }
      // A run of one return address is direct recursion, which one frame stands for.
      const bool repeats = out_.depth > 0 && out_.frames[out_.depth - 1] == info;
      if (!repeats && !(step == 0 && is_own_frame(info, code, above_sp)))
        out_.frames[out_.depth++] = info;
      at += size * word_size;
    }
    return StackState::cut;
  }

  Memory& memory_;
  ThreadFacts& thread_;
  Walk& out_;
  Word profiling_header_ = 0;
  std::ptrdiff_t steps_left_ = 0;
};

}  // namespace evtool::agent
