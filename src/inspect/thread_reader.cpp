#include "inspect/thread_reader.hpp"

namespace evtool::inspect {

std::optional<ThreadState> ThreadReader::read(Word thread, std::uint32_t first_forked_id) {
  if (rts::is_finished(memory_, layout_, thread)) return std::nullopt;
  ThreadState state{thread, rts::load_u32(memory_, thread + layout_.tso.id)};
  state.activity = activities_.of(thread, state.id == first_forked_id);
  if (state.activity == rts::Activity::running) return state;
  stack_.depth = 0;
  const bool has_blocking_frame =
      rts::has_blocking_frame(rts::why_blocked(memory_, layout_, thread));
  const auto chunk =
      rts::read_chunk(memory_, layout_, rts::load(memory_, thread + layout_.tso.stackobj));
  const bool is_sound =
      chunk &&
      rts::FrameWalker(memory_, layout_).follow(chunk->saved_sp, *chunk, stack_, [&](Word) {
        return has_blocking_frame;
      });
  state.stack_state = is_sound ? stack_.state : rts::StackState::incomplete;
  state.stack.assign(stack_.view().begin(), stack_.view().end());
  return state;
}

}  // namespace evtool::inspect
