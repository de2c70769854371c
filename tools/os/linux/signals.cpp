#include "tools/os/posix/signals.h"

#include <sys/prctl.h>

namespace clwitness::os {

bool sent_by_process(const siginfo_t& signal) { return signal.si_code <= SI_USER; }

void request_death_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

// A size limit of 0 would not stop a dump that is piped to a crash handler.
void forbid_core_dump() { prctl(PR_SET_DUMPABLE, 0); }

}  // namespace clwitness::os
