// Reads one Haskell thread: what it is doing, and its stack.
#pragma once

#include "inspect/haskell_process.hpp"
#include "rts/waits.hpp"

namespace evtool::inspect {

struct ThreadState {
  Word object = 0;
  std::uint32_t id = 0;
  rts::Activity activity = rts::Activity::unknown;
  rts::StackState stack_state = rts::StackState::none;
  std::vector<Word> stack = {};  // Innermost first. A running thread has none that can be read.
};

class ThreadReader {
 public:
  // `process` must outlive this.
  explicit ThreadReader(HaskellProcess& process)
      : memory_(process.memory),
        layout_(process.layout()),
        is_threaded_(process.runtime().is_threaded()) {}

  // Nothing if it has finished. `first_forked_id` is that of its ThreadLists.
  std::optional<ThreadState> read(Word thread, std::uint32_t first_forked_id);
  // The handler of the exceptions that would end the thread's present wait, if it is set just
  // around that wait; or 0.
  Word handler_of_wait(Word thread);

 private:
  rts::Activity activity_of(Word thread);
  bool is_manager(Word thread, bool is_first_forked);
  rts::Manager manager_held_by(Word handler);
  rts::Manager manager_within(Word closure, int depth);

  target::RemoteMemory& memory_;
  const rts::RuntimeLayout& layout_;
  bool is_threaded_;
  IntMap<rts::Manager> managers_;  // By the info pointer of a handler or a constructor.
  rts::CallStack stack_;
};

}  // namespace evtool::inspect
