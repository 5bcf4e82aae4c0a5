// Tells what a Haskell thread is doing, from its state and the handlers on its stack.
#pragma once

#include <algorithm>
#include <string_view>

#include "rts/waits.hpp"

namespace evtool::rts {

// In the threaded runtime, a delay or a wait for a descriptor is a wait for an MVar that a manager
// thread fills. The waiting thread's exception handler holds that manager, and so some of these
// constructors. `name` is as the info table has it: `unit:Module.Constructor`.
enum class Manager : std::uint8_t { none, timer, io };

constexpr Manager manager_of_constructor(std::string_view name) {
  name.remove_prefix(name.find(':') + 1);
  if (!name.starts_with("GHC.Event.") && !name.starts_with("GHC.Internal.Event."))
    return Manager::none;
  if (name.ends_with(".EPoll") || name.ends_with(".EventManager") || name.ends_with(".IT"))
    return Manager::io;
  const bool is_timers = name.ends_with(".Poll") || name.ends_with(".TimerManager") ||
                         name.find(".PSQ.") != std::string_view::npos;
  return is_timers ? Manager::timer : Manager::none;
}

// `M` must have `read_text` too. `Cache` is a map from Word to Manager.
template <Memory M, class Cache>
class ActivityReader {
 public:
  // `memory` and `layout` must outlive this.
  ActivityReader(M& memory, const RuntimeLayout& layout, bool is_threaded)
      : memory_(memory), layout_(layout), is_threaded_(is_threaded) {}

  // `is_first_forked` says that no older thread was made by forkIO.
  Activity of(Word thread, bool is_first_forked) {
    const Activity activity = by_state(thread);
    const bool may_manage = activity == Activity::foreign_call || activity == Activity::runnable;
    return may_manage && is_manager(thread, is_first_forked) ? Activity::managing : activity;
  }

 private:
  Activity by_state(Word thread) {
    switch (why_blocked(memory_, layout_, thread)) {
      case not_blocked:
      case thread_migrating:
        return is_running(memory_, layout_, thread) ? Activity::running : Activity::runnable;
      case blocked_on_mvar: {
        const Manager manager = is_threaded_
                                    ? manager_held_by(handler_of_wait(memory_, layout_, thread))
                                    : Manager::none;
        return manager == Manager::io      ? Activity::io
               : manager == Manager::timer ? Activity::delay
                                           : Activity::mvar;
      }
      case blocked_on_mvar_read:
        return Activity::mvar;
      case blocked_on_black_hole:
        return Activity::black_hole;
      case blocked_on_read:
      case blocked_on_write:
        return Activity::io;
      case blocked_on_delay:
        return Activity::delay;
      case blocked_on_stm:
        return Activity::stm;
      case blocked_on_c_call:
      case blocked_on_interruptible_c_call:
        return Activity::foreign_call;
      case blocked_on_throw_to:
        return Activity::throw_to;
      default:
        return Activity::unknown;
    }
  }

  // A manager's loop runs under a handler that holds the manager. So does `timeout`, but only the
  // runtime's threads come before all others, or are locked to a capability to manage its I/O.
  bool is_manager(Word thread, bool is_first_forked) {
    const bool locked = is_locked(memory_, layout_, thread);
    if (!is_threaded_ || !(locked || is_first_forked)) return false;
    constexpr int deepest = 32;
    int depth = 0;
    bool holds_manager = false;
    for_each_frame(memory_, layout_, thread, [&](const StackFrame& frame, Word at) {
      holds_manager =
          frame.type == catch_frame && manager_held_by(handler_of(memory_, frame, at)) ==
                                           (locked ? Manager::io : Manager::timer);
      return !holds_manager && ++depth < deepest;
    });
    return holds_manager;
  }

  Manager manager_held_by(Word handler) {
    if (handler == 0) return Manager::none;
    const Word info = load(memory_, handler);
    if (const auto known = managers_.find(info); known != managers_.end()) return known->second;
    constexpr int reach = 4;
    const Manager manager = manager_within(handler, reach);
    // What was read may have been changing, so only a find is remembered.
    if (manager != Manager::none) managers_[info] = manager;
    return manager;
  }

  Manager manager_named_by(Word constructor_info) {
    constexpr std::size_t longest_name = 256;
    if (const auto known = managers_.find(constructor_info); known != managers_.end())
      return known->second;
    return managers_[constructor_info] = manager_of_constructor(memory_.read_text(
               constructor_name(memory_, layout_, constructor_info), longest_name));
  }

  // NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
  Manager manager_within(Word closure, int depth) {
    closure = skip_indirections(memory_, layout_, closure);
    const std::uint32_t type = closure_type(memory_, closure);
    // atomicModifyIORef leaves a selector of the pair that it computed.
    if (type == thunk_selector && depth > 0)
      return manager_within(payload(memory_, layout_, closure, 1), depth - 1);
    const Word info = load(memory_, closure);
    Manager found = is_constructor(type) ? manager_named_by(info) : Manager::none;
    const bool is_variable = type == mut_var_clean || type == mut_var_dirty;
    if (depth == 0 || !(is_constructor(type) || is_function(type) || is_variable)) return found;
    constexpr Word most_fields = 16;
    const Word fields = std::min(read_info_table(memory_, info).pointers(), most_fields);
    for (Word i = 0; i < fields && found != Manager::io; ++i)
      found = std::max(found, manager_within(payload(memory_, layout_, closure, i), depth - 1));
    return found;
  }

  M& memory_;
  const RuntimeLayout& layout_;
  bool is_threaded_;
  Cache managers_;  // By the info pointer of a handler or a constructor.
};

}  // namespace evtool::rts
