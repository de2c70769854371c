#include "layer/callers/callers.h"

#include <new>

#include "layer/callers/native_caller.h"
#include "layer/callers/python_caller.h"
#include "layer/os/process.h"

namespace clwitness::layer {

void note_caller(Annotations& annotations) noexcept try {
  const os::ErrnoKeeper errno_keeper;
  CallSite site;
  if (find_python_caller(site)) return annotations.set_call_site(site);
  if (const CallSite* native = find_native_caller()) annotations.set_call_site(*native);
} catch (const std::bad_alloc&) {
  // The command goes without its line.
}

}  // namespace clwitness::layer
