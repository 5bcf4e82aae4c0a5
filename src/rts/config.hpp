// The runtime's configuration and its event buffers. Both are private to it, and stripping removes
// their symbols, so they are recognised by their shape.
#pragma once

#include <array>
#include <cstddef>

#include "rts/memory.hpp"
#include "rts/options.hpp"

namespace evtool::rts {

// From rts/EventLogWriter.h.
struct EventLogWriter {
  void (*initEventLogWriter)();
  bool (*writeEventLog)(void*, std::size_t);
  void (*flushEventLog)();
  void (*stopEventLogWriter)();
};

// From RtsAPI.h. It is the same from GHC 8.10 on, in every way.
struct RtsConfig {
  OptionsLevel rts_opts_enabled;
  Word rts_opts_suggestions;
  const char* rts_opts;
  Word rts_hs_main;
  Word keep_cafs;
  const EventLogWriter* eventlog_writer;
  std::array<Word, 5> required_hooks;  // From defaultsHook to mallocFailHook.
  void (*gcDoneHook)(const void*);
  std::array<Word, 2> sync_hooks;  // longGCSync and longGCSyncEnd.
};

bool looks_like_config(Memory auto& memory, const RtsConfig& c) {
  const auto is_code = [&](Word address) { return memory.is_code(address); };
  return c.required_hooks[0] != 0 && c.rts_opts_enabled <= OptionsLevel::all &&
         c.rts_opts_suggestions <= 1 && c.rts_hs_main <= 1 && c.keep_cafs <= 1 &&
         std::all_of(c.required_hooks.begin(), c.required_hooks.end(), is_code) &&
         (c.gcDoneHook == nullptr || is_code(reinterpret_cast<Word>(c.gcDoneHook))) &&
         std::all_of(c.sync_hooks.begin(), c.sync_hooks.end(), is_code);
}

// As it starts, the runtime copies a by-value argument into its variable. So the true one has a
// copy on the machine stack, not far above `stack_pointer`.
bool has_copy_on_stack(Memory auto& memory, const RtsConfig& config, Word stack_pointer) {
  constexpr Word reach = 16 << 10;
  const auto& hooks = config.required_hooks;
  Word value = 0;
  std::size_t matched = 0;
  for (Word at = stack_pointer; at - stack_pointer < reach && memory.read(at, value);
       at += word_size) {
    if (value != hooks[matched]) matched = 0;
    if (value == hooks[matched]) ++matched;
    if (matched == hooks.size()) return true;
  }
  return false;
}

// The runtime is linked last, so its variables lie within this distance of the end of .bss.
inline constexpr Word variables_reach = 4 << 20;

// The runtime makes its event buffers with plain `malloc`s of this size: some before it starts the
// log, and more right after it grows its array of EventsBuf (rts/eventlog/EventLog.c). That array
// has one entry for each capability, which begins with the address of its buffer.
inline constexpr std::size_t event_buffer_size = std::size_t{2} << 20;

// How many event buffers there are once that array has this size, or 0 if it cannot have it. One
// more belongs to no capability.
constexpr std::size_t event_buffers_for(std::size_t array_size) {
  constexpr std::size_t entry_size = 40;
  return array_size % entry_size == 0 ? array_size / entry_size + 1 : 0;
}

}  // namespace evtool::rts
