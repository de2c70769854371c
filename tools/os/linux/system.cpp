#include "tools/os/system.h"

#include <sys/prctl.h>

#include <ctime>

#include "tools/os/posix/posix.h"

namespace clwitness::os {

const System kSystem = System::kLinux;

std::uint64_t host_clock_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

bool sent_by_process(const siginfo_t& signal) { return signal.si_code <= SI_USER; }

void request_death_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

// A size limit of 0 would not stop a dump that is piped to a crash handler.
void forbid_core_dump() { prctl(PR_SET_DUMPABLE, 0); }

}  // namespace clwitness::os
