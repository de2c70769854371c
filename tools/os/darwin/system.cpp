#include "tools/os/system.h"

#include <ctime>

namespace clwitness::os {

const System kSystem = System::kMacos;

std::uint64_t host_clock_now() { return clock_gettime_nsec_np(CLOCK_UPTIME_RAW); }

}  // namespace clwitness::os
