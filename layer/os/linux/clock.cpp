#include "layer/os/clock.h"

#include <ctime>

namespace clwitness::layer::os {
namespace {

std::uint64_t read_clock(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

HostTime now() { return read_clock(CLOCK_MONOTONIC_RAW); }

const char* host_clock_name() { return "CLOCK_MONOTONIC_RAW"; }

HostTime host_tick() {
#ifdef __aarch64__
  // The kernel claims 1 ns, but reads the generic timer, which on most boards runs at 19 to 54 MHz.
  std::uint64_t frequency = 0;
  asm("mrs %0, cntfrq_el0" : "=r"(frequency));
  if (frequency != 0) return (1'000'000'000 + frequency - 1) / frequency;
#endif
  timespec tick{};
  clock_getres(CLOCK_MONOTONIC_RAW, &tick);
  return tick.tv_nsec;
}

std::uint64_t monotonic_time() { return read_clock(CLOCK_MONOTONIC); }

std::uint64_t time_since_boot() { return read_clock(CLOCK_BOOTTIME); }

std::uint64_t time_since_1970() { return read_clock(CLOCK_REALTIME); }

}  // namespace clwitness::layer::os
