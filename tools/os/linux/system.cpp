#include "tools/os/system.h"

#include <ctime>

namespace clwitness::os {

const System kSystem = System::kLinux;

std::uint64_t host_clock_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

}  // namespace clwitness::os
