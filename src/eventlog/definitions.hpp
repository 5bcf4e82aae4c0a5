// What a definition is, and how long it lives. A definition describes the run, or names something
// that later events refer to. So a piece of a log must repeat those that are in force at its start.
#pragma once

#include <optional>

#include "evtool/events.hpp"

namespace evtool {

// ghc-stack-profiler defines its version, strings and source locations in binary user messages
// that begin with these tags.
inline constexpr u16 stack_profiler_version_tag = 0xffc0;
inline constexpr u16 stack_profiler_string_tag = 0xffcc;
inline constexpr u16 stack_profiler_location_tag = 0xffcd;

enum class Lifetime : u8 {
  none,     // The event is not a definition.
  thread,   // It lasts until its thread finishes or gets another label.
  process,  // It lasts as long as its process.
};

inline Lifetime lifetime_of(const RawEvent& event) {
  if (event.kind == kind_of<ThreadLabel>) return Lifetime::thread;
  if (event.kind == kind_of<UserBinaryMsg>) {
    const auto tag = WireReader(event.payload).get<u16>();
    const bool defines = tag == stack_profiler_version_tag || tag == stack_profiler_string_tag ||
                         tag == stack_profiler_location_tag;
    return defines ? Lifetime::process : Lifetime::none;
  }
  return event_infos[event.kind].definition ? Lifetime::process : Lifetime::none;
}

// The thread that a definition of `Lifetime::thread` belongs to.
inline u32 defined_thread(const RawEvent& event) { return WireReader(event.payload).get<u32>(); }

// The thread that finishes with this event, which ends that thread's definitions.
inline std::optional<u32> finished_thread(const RawEvent& event) {
  if (event.kind != kind_of<StopThread>) return std::nullopt;
  const auto stopped = decode<StopThread>(event.payload);
  if (!stopped || stopped->status != stop::finished) return std::nullopt;
  return stopped->thread;
}

// Whether the runtime may write such a definition after the events that refer to it, even at exit.
inline bool may_come_late(Kind kind) {
  return kind == kind_of<TickyCounterDef> || kind == kind_of<HeapProfCostCentre> ||
         kind == kind_of<Ipe>;
}

// Whether it defines a binary, frame, stack, string or symbol. Their ids hold within one file.
inline bool defines_table_entry(Kind kind) {
  return kind == kind_of<Binary> || kind == kind_of<Frame> || kind == kind_of<Stack> ||
         kind == kind_of<StringDef> || kind == kind_of<Symbol>;
}

}  // namespace evtool
