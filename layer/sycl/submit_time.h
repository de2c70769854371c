#pragma once

#include "layer/sycl/objects.h"

// SYCL's command_submit comes from no event. The runtime reads the device's clock when the program
// submits, keeps the value, and enqueues afterwards. So it is found again in the timer's calls.
namespace clwitness::layer::sycl {

// The submit time that the runtime has kept for the command that this call enqueued. None when
// that is in doubt, as for a command that waited for a host task.
SubmitTime claim_submit_time(const Call& call);

// A wait ends a submission, unless it is the runtime's own, for a transfer that a kernel needs.
inline void forget_submit_time(const Call& call) {
  auto& timer = call.history->timer;
  if (timer.unclaimed > 0) timer = {};
  timer.waited = true;
}

}  // namespace clwitness::layer::sycl
