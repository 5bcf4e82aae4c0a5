#include "inspect/thread_reader.hpp"

namespace evtool::inspect {

using rts::Activity;
using rts::Manager;

std::optional<ThreadState> ThreadReader::read(Word thread, std::uint32_t first_forked_id) {
  if (rts::is_finished(memory_, layout_, thread)) return std::nullopt;
  ThreadState state{thread, rts::load_u32(memory_, thread + layout_.tso.id), activity_of(thread)};
  if (state.activity == Activity::running) return state;
  const bool may_manage =
      state.activity == Activity::foreign_call || state.activity == Activity::runnable;
  if (may_manage && is_manager(thread, state.id == first_forked_id))
    state.activity = Activity::managing;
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

Activity ThreadReader::activity_of(Word thread) {
  switch (rts::why_blocked(memory_, layout_, thread)) {
    case rts::not_blocked:
    case rts::thread_migrating:
      return rts::is_running(memory_, layout_, thread) ? Activity::running : Activity::runnable;
    case rts::blocked_on_mvar: {
      const Manager manager =
          is_threaded_ ? manager_held_by(handler_of_wait(thread)) : Manager::none;
      return manager == Manager::io      ? Activity::io
             : manager == Manager::timer ? Activity::delay
                                         : Activity::mvar;
    }
    case rts::blocked_on_mvar_read:
      return Activity::mvar;
    case rts::blocked_on_black_hole:
      return Activity::black_hole;
    case rts::blocked_on_read:
    case rts::blocked_on_write:
      return Activity::io;
    case rts::blocked_on_delay:
      return Activity::delay;
    case rts::blocked_on_stm:
      return Activity::stm;
    case rts::blocked_on_c_call:
    case rts::blocked_on_interruptible_c_call:
      return Activity::foreign_call;
    case rts::blocked_on_throw_to:
      return Activity::throw_to;
    default:
      return Activity::unknown;
  }
}

Word ThreadReader::handler_of_wait(Word thread) {
  Word handler = 0;
  int depth = 0;
  rts::for_each_frame(memory_, layout_, thread, [&](const rts::StackFrame& frame, Word at) {
    if (frame.type == rts::catch_frame) handler = rts::handler_of(memory_, frame, at);
    return ++depth < 2;
  });
  return handler;
}

// A manager's loop runs under a handler that holds the manager. So does `timeout`, but only the
// runtime's threads come before all others, or are locked to a capability to manage its I/O.
bool ThreadReader::is_manager(Word thread, bool is_first_forked) {
  const bool is_locked = rts::is_locked(memory_, layout_, thread);
  if (!is_threaded_ || !(is_locked || is_first_forked)) return false;
  constexpr int deepest = 32;
  int depth = 0;
  bool holds_manager = false;
  rts::for_each_frame(memory_, layout_, thread, [&](const rts::StackFrame& frame, Word at) {
    holds_manager =
        frame.type == rts::catch_frame && manager_held_by(rts::handler_of(memory_, frame, at)) ==
                                              (is_locked ? Manager::io : Manager::timer);
    return !holds_manager && ++depth < deepest;
  });
  return holds_manager;
}

Manager ThreadReader::manager_held_by(Word handler) {
  if (handler == 0) return Manager::none;
  const Word info = rts::load(memory_, handler);
  if (const auto known = managers_.find(info); known != managers_.end()) return known->second;
  constexpr int reach = 4;
  const Manager manager = manager_within(handler, reach);
  // What was read may have been changing, so only a find is remembered.
  if (manager != Manager::none) managers_[info] = manager;
  return manager;
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
Manager ThreadReader::manager_within(Word closure, int depth) {
  closure = rts::skip_indirections(memory_, layout_, closure);
  const std::uint32_t type = rts::closure_type(memory_, closure);
  // atomicModifyIORef leaves a selector of the pair that it computed.
  if (type == rts::thunk_selector && depth > 0)
    return manager_within(rts::payload(memory_, layout_, closure, 1), depth - 1);
  const Word info = rts::load(memory_, closure);
  Manager found = Manager::none;
  if (rts::is_constructor(type)) {
    constexpr std::size_t longest_name = 256;
    const auto [known, is_new] = managers_.try_emplace(info);
    if (is_new)
      known.value() = rts::manager_of_constructor(
          memory_.read_text(rts::constructor_name(memory_, layout_, info), longest_name));
    found = known->second;
  }
  const bool is_variable = type == rts::mut_var_clean || type == rts::mut_var_dirty;
  if (depth == 0 || !(rts::is_constructor(type) || rts::is_function(type) || is_variable))
    return found;
  constexpr Word most_fields = 16;
  const Word fields = std::min(rts::read_info_table(memory_, info).pointers(), most_fields);
  for (Word i = 0; i < fields && found != Manager::io; ++i)
    found = std::max(found, manager_within(rts::payload(memory_, layout_, closure, i), depth - 1));
  return found;
}

}  // namespace evtool::inspect
