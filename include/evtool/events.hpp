// Every known event, and the conversions between a raw event and a typed one.
//
// An event is a struct with `info` and `fields`. An irregular one adds `read` or `write`, and a
// dialect's adds `applies`, which picks it over the usual event of the same id.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "evtool/events/foreign.hpp"
#include "evtool/events/gc.hpp"
#include "evtool/events/process.hpp"
#include "evtool/events/profiling.hpp"
#include "evtool/events/recording.hpp"
#include "evtool/events/scheduler.hpp"
#include "evtool/events/wortmann.hpp"
#include "evtool/raw_event.hpp"

namespace evtool {
namespace detail {

template <class... As, class... Bs>
TypeList<As..., Bs...> operator+(TypeList<As...>, TypeList<Bs...>);

template <class... Lists>
using Concat = decltype((Lists{} + ...));

// Not a function, which GCC 14 would try to call inside a template before instantiating it.
template <class E, class List, class Positions = void>
inline constexpr Kind kind_in = unknown_kind;
template <class E, class... Es, std::size_t... Is>
inline constexpr Kind kind_in<E, TypeList<Es...>, std::index_sequence<Is...>> =
    ((std::is_same_v<E, Es> ? Is + 1 : 0) + ...);
template <class E, class... Es>
inline constexpr Kind kind_in<E, TypeList<Es...>, void> =
    kind_in<E, TypeList<Es...>, std::index_sequence_for<Es...>>;

}  // namespace detail

using AllEvents = detail::Concat<SchedulerEvents, ProcessEvents, GcEvents, ProfilingEvents,
                                 ForeignEvents, WortmannEvents, RecordingEvents>;

// Kinds are positions in AllEvents. They may change between releases; never store one.
template <class E>
inline constexpr Kind kind_of = detail::kind_in<E, AllEvents>;

// An array indexed by kind: `unknown`, then `make(std::type_identity<E>{})` for each event.
template <class T, class Make>
constexpr auto table_by_kind(T unknown, Make make) {
  return [&]<class... Es>(TypeList<Es...>) {
    return std::array<T, sizeof...(Es) + 1>{unknown, make(std::type_identity<Es>{})...};
  }(AllEvents{});
}

inline constexpr auto event_infos = table_by_kind(
    EventInfo{0xffff, "unknown"}, []<class E>(std::type_identity<E>) { return E::info; });

template <class E>
[[gnu::always_inline]] inline void read_event(WireReader& in, E& event) {
  if constexpr (requires { event.read(in); }) {
    event.read(in);
  } else {
    E::fields(event, [&](auto, auto& field) { in.read(field); });
  }
}

// Nothing if the payload is too short. Bytes past the known fields are ignored.
template <class E>
std::optional<E> decode(std::string_view payload) {
  WireReader in(payload);
  E event{};
  read_event(in, event);
  if (!in.ok()) return std::nullopt;
  return event;
}

// Appends the payload to `out`.
template <class E>
void encode(const E& event, std::string& out) {
  WireWriter writer(out);
  if constexpr (requires { event.write(writer); }) {
    event.write(writer);
  } else {
    E::fields(event, [&](auto, const auto& field) { writer.write(field); });
  }
}

template <class Handler, class E>
concept Handles = requires(Handler& handler, const RawEvent& raw, const E& event) {
  handler.on(raw, event);
};

namespace detail {

template <class E, class Handler>
[[gnu::always_inline]] inline bool deliver(const RawEvent& raw, Handler& handler) {
  if constexpr (Handles<Handler, E>) {
    WireReader in(raw.payload);
    E event{};
    read_event(in, event);
    if (!in.ok()) return false;
    handler.on(raw, std::as_const(event));
  }
  return true;
}

}  // namespace detail

// Calls `handler.on(raw, event)` if it has an overload for this event, and decodes nothing
// otherwise. Returns false if the payload is malformed.
template <class Handler>
[[gnu::always_inline]] inline bool dispatch(const RawEvent& raw, Handler& handler) {
  // These are most of a large log, so they are spared the indirect call.
  if constexpr (Handles<Handler, RunThread>) {
    if (raw.kind == kind_of<RunThread>) return detail::deliver<RunThread>(raw, handler);
    if (raw.kind == kind_of<StopThread>) return detail::deliver<StopThread>(raw, handler);
    if (raw.kind == kind_of<ThreadWakeup>) return detail::deliver<ThreadWakeup>(raw, handler);
  }
  using Call = bool (*)(const RawEvent&, Handler&);
  static constexpr auto calls = table_by_kind(Call{}, []<class E>(std::type_identity<E>) -> Call {
    if constexpr (Handles<Handler, E>) {
      return
          [](const RawEvent& known, Handler& target) { return detail::deliver<E>(known, target); };
    } else {
      return nullptr;
    }
  });
  const Call call = calls[raw.kind];
  return call == nullptr || call(raw, handler);
}

bool is_well_formed(Kind kind, std::string_view payload);

// The header entry that the newest writer gives to events of this kind.
EventType declaration(Kind kind);

}  // namespace evtool
