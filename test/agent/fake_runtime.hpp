// A made-up process for the stack walker: code, a capability, a thread and its stack chunks.
#pragma once

#include <cstring>
#include <vector>

#include "agent/stack_walker.hpp"

namespace evtool::agent {

class FakeRuntime {
 public:
  static constexpr Word code = 0x1000, data = 0x8000, machine_sp = 0x18000, size = 0x40000;
  static constexpr Word base = data + 24, task = data + 0x800, tso = data + 0x900, self = 0x7777;

  FakeRuntime() {
    // A call to StgRun, whose return address lies above the area that it reserves.
    put(code, 0x48'e08948'30ec8348);
    put(code + 0x100 - 5, 0xe8 | Word{static_cast<uint32_t>(-0x100)} << 8);
    put(machine_sp + 16432, code + 0x100);
    put(base - 8, code);
    put(base + 872, tso);
    put(base + 920, 3);
    put(base + 928, task);
    put(base + 936, 1);
    put(task, self);
    put(tso, info(rts::tso, 0));
    put(tso + 48, 42);
    put(tso + 72, data);
  }

  bool read(Word address, Word& value) {
    ++reads;
    if (address < code || address > size - sizeof value) return false;
    std::memcpy(&value, bytes.data() + address, sizeof value);
    return true;
  }
  static bool is_code(Word address) { return address >= code && address < data; }
  static bool may_be_code(Word address) { return is_code(address); }

  void put(Word address, Word value) { std::memcpy(bytes.data() + address, &value, sizeof value); }

  // Returns the address of the code after a new info table.
  Word info(uint32_t type, Word layout) {
    next_code_ += 64;
    put(next_code_ - 16, layout);
    put(next_code_ - 8, type);
    return next_code_;
  }

  // Makes a chunk of these words the thread's newest. Returns the object.
  Word push_chunk(const std::vector<Word>& words) {
    const Word object = next_chunk_;
    sp = object + 24;
    put(object, info(rts::stack, 0));
    put(object + 8, words.size());
    put(object + 16, sp);
    for (std::size_t i = 0; i < words.size(); ++i) put(sp + 8 * i, words[i]);
    put(tso + 24, object);
    next_chunk_ = sp + 8 * words.size();
    return object;
  }

  Walk walk(const Registers& registers) {
    ThreadFacts thread{self};
    Walk result;
    StackWalker(*this, thread, result).walk(registers);
    return result;
  }

  std::vector<char> bytes = std::vector<char>(size);
  Word sp = 0;
  std::size_t reads = 0;

 private:
  Word next_code_ = code + 0x200;
  Word next_chunk_ = 0x20000;
};

}  // namespace evtool::agent
