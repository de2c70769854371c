#pragma once

#include <cstdint>

namespace clwitness::layer {

// Nanoseconds of the system's steadiest clock, which nothing adjusts.
using HostTime = std::uint64_t;

inline constexpr HostTime kMillisecond = 1'000'000;

namespace os {

HostTime now();

// The clock behind now(), by its name in the system's manual.
const char* host_clock_name();
// A reading of now() is behind the true time by less than this.
HostTime host_tick();

// The clocks that a driver may use instead. The first stands still while the machine sleeps.
std::uint64_t monotonic_time();
std::uint64_t time_since_boot();
std::uint64_t time_since_1970();

}  // namespace os
}  // namespace clwitness::layer
