// The system's clocks, in nanoseconds.
#pragma once

#include <cstdint>
#include <ctime>

namespace evtool {

inline constexpr std::uint64_t second_ns = 1'000'000'000;

inline std::uint64_t to_ns(const timespec& time) {
  return static_cast<std::uint64_t>(time.tv_sec) * second_ns +
         static_cast<std::uint64_t>(time.tv_nsec);
}

inline std::uint64_t now_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return to_ns(now);
}

// The wall clock at CLOCK_MONOTONIC's zero.
inline std::uint64_t boot_unix_ns() { return now_ns(CLOCK_REALTIME) - now_ns(); }

}  // namespace evtool
