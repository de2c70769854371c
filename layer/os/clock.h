#pragma once

#include <cstdint>
#include <ctime>

namespace clwitness::layer {

// Nanoseconds of CLOCK_MONOTONIC_RAW.
using HostTime = std::uint64_t;

inline constexpr HostTime kMillisecond = 1'000'000;

namespace os {

inline std::uint64_t read_clock(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

inline HostTime now() { return read_clock(CLOCK_MONOTONIC_RAW); }

struct ClockSnapshot {
  HostTime before = now();
  std::uint64_t monotonic = read_clock(CLOCK_MONOTONIC);
  std::uint64_t boottime = read_clock(CLOCK_BOOTTIME);
  std::uint64_t realtime = read_clock(CLOCK_REALTIME);
  HostTime after = now();
};

}  // namespace os
}  // namespace clwitness::layer
