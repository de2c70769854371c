#include "layer/os/lock.h"

#include "layer/os/process.h"

namespace clwitness::layer {

bool Lock::wait(HostTime patience) {
  constexpr HostTime kSpinTime = 20'000;
  const HostTime start = os::now();
  for (HostTime waited = 0; waited < patience; waited = os::now() - start) {
    if (waited > kSpinTime) os::sleep_briefly();
    if (try_lock()) return true;
  }
  return false;
}

}  // namespace clwitness::layer
