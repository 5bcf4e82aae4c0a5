// The size that an event's declaration gives it in a header.
#pragma once

#include "evtool/events.hpp"

namespace evtool {

// Of one field; past `variable_size` if it has no fixed size.
template <class T>
inline constexpr std::size_t field_size = std::unsigned_integral<T> ? sizeof(T) : variable_size;
template <class Int, Role R>
inline constexpr std::size_t field_size<Number<Int, R, Width::fixed>> = sizeof(Int);
template <class T>
inline constexpr std::size_t field_size<std::optional<T>> = field_size<T>;

// With all its tails.
template <class E>
constexpr u16 declared_size() {
  if constexpr (requires { E::wire_size; }) {
    return E::wire_size;
  } else {
    std::size_t size = E::info.id >= first_recording_id ? variable_size : 0;
    const E event{};
    E::fields(event, [&]<class T>(auto, const T& /*field*/) { size += field_size<T>; });
    return static_cast<u16>(std::min<std::size_t>(size, variable_size));
  }
}

}  // namespace evtool
