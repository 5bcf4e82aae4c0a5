// From the registers of an interrupted x86-64 thread to its capability, its Haskell thread and the
// first frame of its stack, without symbols or DWARF. It is a pure function of the registers and
// the memory, and reads a bounded number of words whatever they hold.
#pragma once

#include <algorithm>

#include "rts/threads.hpp"
#include "rts/x86_64/opcodes.hpp"

namespace evtool::rts::x86_64 {

struct Registers {
  Word ip;
  Word machine_sp;  // rsp
  Word haskell_sp;  // rbp
  Word base;        // r13, which is BaseReg
};

// What is known of the OS thread from one walk to the next.
struct OsThread {
  Word self = 0;             // pthread_self()
  Word last_capability = 0;  // The walk updates it.
  bool is_main = false;      // It started the runtime.
  Word stack_top = 0;        // Nothing of the machine stack lies above it; 0 if unknown.
};

struct Walk {
  Activity activity = Activity::unknown;
  std::uint32_t haskell_thread = 0;
  std::uint16_t capability = no_capability;
  CallStack stack;
};

// StgRun reserves this much of the machine stack, and Haskell code keeps rsp just below it:
// RESERVED_C_STACK_BYTES and STG_RUN_STACK_FRAME_SIZE in rts/Constants.h.
inline constexpr Word stg_run_frame = 16384 + 48;
inline constexpr Word largest_llvm_frame = 7 * word_size;

template <Memory M>
class StackWalker {
 public:
  // `layouts` are the candidates, which all agree on the capability.
  StackWalker(M& memory, std::span<const RuntimeLayout> layouts, OsThread& os_thread, Walk& out)
      : memory_(memory), layouts_(layouts), os_thread_(os_thread), out_(out) {}

  void walk(const Registers& registers) {
    const bool in_haskell = is_haskell_depth(registers.machine_sp) ||
                            is_haskell_depth(registers.machine_sp + word_size);
    const Word call_slot = in_haskell ? 0 : find_call_from_haskell(registers);
    const Word address = find_capability(registers, call_slot, in_haskell || call_slot != 0);
    const Capability capability =
        address != 0 ? read_capability(memory_, layouts_.front(), address) : Capability{};
    out_.capability = capability.number;
    if (!capability.in_haskell) {
      out_.activity = in_haskell || call_slot != 0 ? Activity::foreign : Activity::scheduler;
      if (call_slot != 0) walk_from_safe_call(registers, call_slot);
      return;
    }
    out_.activity = call_slot != 0 ? Activity::c_call : Activity::haskell;
    out_.stack.state = StackState::incomplete;
    const auto thread = read_thread(memory_, layouts_, capability.current_tso, address);
    if (!thread) return;
    out_.haskell_thread = thread->id;
    if (!thread->chunk) return;

    if (call_slot == 0 && !in_haskell &&
        is_interpreted(memory_, *thread->layout, capability.current_tso)) {
      // The interpreter keeps its stack pointer in a variable of its own.
      out_.activity = Activity::interpreter;
      out_.stack.state = StackState::none;
    } else if (call_slot != 0) {
      walk_from_c_call(registers, call_slot, *thread);
    } else if (thread->chunk->holds(registers.haskell_sp)) {
      search(registers.haskell_sp, *thread, registers.ip);
    } else if (!in_haskell) {
      // The scheduler sets its flag a little before it enters Haskell and after it is back.
      out_.activity = Activity::scheduler;
      out_.stack.state = StackState::none;
    }
  }

 private:
  // Whether the slot above StgRun's frame holds the return address of a call to StgRun.
  bool is_haskell_depth(Word machine_sp) {
    // Above the stack lies memory that another thread could unmap during the read.
    if (os_thread_.stack_top > machine_sp && os_thread_.stack_top - machine_sp <= stg_run_frame)
      return false;
    return follows_call_to_stg_run(memory_, load(memory_, machine_sp + stg_run_frame));
  }

  // The slot of the machine stack that holds the return address into Haskell, or 0.
  Word find_call_from_haskell(const Registers& registers) {
    const Word machine_sp = registers.machine_sp;
    constexpr Word deepest_c_stack = 128 << 10;
    const Word top = os_thread_.stack_top;
    const Word depth = top > machine_sp ? top - machine_sp : ~Word{0};
    const Word reach = std::min(deepest_c_stack, depth - std::min(depth, stg_run_frame));
    Word value = 0;
    Word llvm_slot = 0;
    for (Word slot = machine_sp; slot - machine_sp < reach && memory_.read(slot, value);
         slot += word_size) {
      if (llvm_slot != 0 && slot - llvm_slot > largest_llvm_frame) break;
      if (!memory_.is_code(value)) continue;
      const auto padding = popped_padding(memory_, value);
      if (padding && is_haskell_depth(slot + word_size + *padding)) return slot;
      // C's own return addresses can lie this near too, so the outermost counts.
      if (is_call_from_llvm(slot, value, registers)) llvm_slot = slot;
    }
    return llvm_slot;
  }

  // LLVM gives a procedure that calls C a small frame of its own, and pops nothing after the call.
  bool is_call_from_llvm(Word slot, Word return_address, const Registers& registers) {
    constexpr Word longest_leaf = 4096;
    const auto callee = called_before(memory_, return_address);
    if (!callee) return false;
    for (Word frame = word_size; frame <= largest_llvm_frame; frame += 2 * word_size) {
      const Word depth = slot + word_size + frame;
      if (!is_haskell_depth(depth)) continue;
      // Unless C is running, this is a stale address in a slot of a larger frame.
      const Word used = depth - registers.machine_sp;
      return used > largest_llvm_frame || used % 16 == 0 || registers.ip - *callee < longest_leaf ||
             !is_in_heap_range(registers.haskell_sp);
    }
    return false;
  }

  // C code may have reused r13, after saving it near the return address into Haskell.
  Word find_capability(const Registers& registers, Word call_slot, bool has_entered_haskell) {
    const RuntimeLayout& layout = layouts_.front();
    const auto adopt = [&](Word capability) {
      if (!holds_capability(memory_, layout, capability, os_thread_.self,
                            os_thread_.is_main || has_entered_haskell))
        return false;
      os_thread_.last_capability = capability;
      return true;
    };
    if (adopt(registers.base - layout.capability.r) || adopt(os_thread_.last_capability))
      return os_thread_.last_capability;
    constexpr Word saved_registers_reach = 48 * word_size;
    for (Word slot = call_slot;
         slot > registers.machine_sp && call_slot - slot < saved_registers_reach;) {
      slot -= word_size;
      const Word capability = load(memory_, slot) - layout.capability.r;
      if (capability % 16 == 0 && adopt(capability)) return capability;
    }
    return 0;
  }

  // The thread has given up its capability, but BaseReg still names it, or a copy that C saved
  // does.
  void walk_from_safe_call(const Registers& registers, Word call_slot) {
    constexpr Word saved_registers_reach = 512 * word_size;
    const Word r = layouts_.front().capability.r;
    if (walk_caller(registers.base - r, call_slot) ||
        walk_caller(os_thread_.last_capability, call_slot))
      return;
    for (Word slot = call_slot;
         slot > registers.machine_sp && call_slot - slot < saved_registers_reach;) {
      slot -= word_size;
      const Word capability = load(memory_, slot) - r;
      if (capability % 16 == 0 && walk_caller(capability, call_slot)) return;
    }
  }

  // Returns whether the call left this capability.
  bool walk_caller(Word capability, Word call_slot) {
    const auto find_caller = [&] {
      return caller_of_foreign_call(memory_, layouts_.front(), capability, os_thread_.self);
    };
    const Word object = find_caller();
    if (object == 0) return false;
    os_thread_.last_capability = capability;
    const auto thread = read_thread(memory_, layouts_, object, capability);
    if (!thread || !thread->chunk) return true;
    const Word caller = load(memory_, call_slot) - 1;
    const auto is_own = [&](Word info) {
      constexpr Word longest_procedure = 16 << 10;
      const auto [low, high] = std::minmax(caller, info);
      return high - low < longest_procedure && is_one_procedure(memory_, untag(low), high);
    };
    out_.stack.frames[out_.stack.depth++] = caller;
    // Another thread may collect meanwhile, which moves this one or reuses its memory.
    if (FrameWalker(memory_, *thread->layout)
            .follow(thread->chunk->saved_sp, *thread->chunk, out_.stack, is_own) &&
        out_.stack.state != StackState::incomplete && find_caller() == object) {
      out_.haskell_thread = thread->id;
    } else {
      out_.stack.depth = 0;
      out_.stack.state = StackState::none;
    }
    return true;
  }

  void walk_from_c_call(const Registers& registers, Word call_slot, const Thread& thread) {
    const StackChunk& chunk = *thread.chunk;
    // A C call leaves its Haskell caller on the machine stack only.
    const Word caller = load(memory_, call_slot) - 1;
    out_.stack.frames[out_.stack.depth++] = caller;
    if (chunk.holds(registers.haskell_sp) && search(registers.haskell_sp, thread, caller)) return;
    // C saves rbp before it reuses it, and the outermost copy is the one from Haskell. It may save
    // SpLim too, above which lie stale frames that can chain up to the live ones.
    bool passed_sp_limit = false;
    int tries = 3;
    for (Word slot = call_slot; slot > registers.machine_sp && tries > 0;) {
      slot -= word_size;
      const Word saved = load(memory_, slot);
      if (!chunk.holds(saved)) continue;
      if (saved == chunk.sp_limit() && !passed_sp_limit) {
        passed_sp_limit = true;
        continue;
      }
      if (search(saved, thread, caller)) return;
      --tries;
    }
  }

  // Sp need not point at a frame: arguments and half-built frames may come first.
  bool search(Word sp, const Thread& thread, Word code) {
    constexpr Word most_starts = 160;
    FrameWalker frames(memory_, *thread.layout);
    for (Word start = sp; thread.chunk->holds(start) && start - sp < most_starts * word_size &&
                          frames.has_steps_left();
         start += word_size) {
      const auto is_own = [&](Word info) { return is_own_frame(info, code, start - sp); };
      if (frames.follow(start, *thread.chunk, out_.stack, is_own)) return true;
    }
    return false;
  }

  // A procedure's own frame is on the stack from just before a call until some time after it.
  bool is_own_frame(Word info, Word code, Word offset) {
    constexpr Word longest_continuation = 4096;
    if (was_just_stored(memory_, info, code, offset)) return true;
    const bool just_popped = static_cast<std::int64_t>(sp_move(memory_, code - sp_move_size)) > 0;
    if (just_popped) return false;
    if (code >= info)
      return code - info < longest_continuation && is_one_procedure(memory_, info, code);
    if (info - code >= longest_call || !is_one_procedure(memory_, untag(code), info)) return false;
    // If Sp has yet to move for this call, the frame is that of a recursive caller.
    for (Word at = code; at < info; ++at) {
      if (sp_move(memory_, at) != 0) return false;
    }
    return true;
  }

  M& memory_;
  std::span<const RuntimeLayout> layouts_;
  OsThread& os_thread_;
  Walk& out_;
};

}  // namespace evtool::rts::x86_64
