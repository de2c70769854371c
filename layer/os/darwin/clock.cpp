#include "layer/os/clock.h"

#include <ctime>

namespace clwitness::layer::os {

// mach_absolute_time, with its ticks converted. Like Linux's raw clock it stands still in sleep.
HostTime now() { return clock_gettime_nsec_np(CLOCK_UPTIME_RAW); }

const char* host_clock_name() { return "CLOCK_UPTIME_RAW"; }

// Apple's processors tick every 125/3 ns, also under Rosetta, which claims 1 ns. The conversion
// rounds down.
HostTime host_tick() { return 43; }

std::uint64_t monotonic_time() { return now(); }

// Here this clock is mach_continuous_time, which runs on in sleep.
std::uint64_t time_since_boot() { return clock_gettime_nsec_np(CLOCK_MONOTONIC_RAW); }

std::uint64_t time_since_1970() { return clock_gettime_nsec_np(CLOCK_REALTIME); }

}  // namespace clwitness::layer::os
