#include "layer/callers/callers.h"

#include <new>

#include "layer/callers/native_caller.h"
#include "layer/callers/python_caller.h"
#include "layer/os/process.h"

namespace clwitness::layer {

void note_caller(ThreadState& thread) noexcept try {
  const os::ErrnoKeeper errno_keeper;
  const HostTime began = os::now();
  CallSite site;
  const CallSite* found = find_python_caller(site) ? &site : find_native_caller();
  if (found != nullptr) thread.annotations.set_call_site(*found);
  thread.unbudgeted_time += os::now() - began;
} catch (const std::bad_alloc&) {
  // The command goes without its line.
}

}  // namespace clwitness::layer
