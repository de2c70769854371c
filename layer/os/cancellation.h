#pragma once

#ifndef _WIN32
#include <pthread.h>
#endif

namespace clwitness::layer::os {

// Keeps the layer's own system calls from acting on a pending pthread_cancel.
#if defined(PTHREAD_CANCEL_DISABLE) && !defined(_WIN32)
class CancellationBlocker {
 public:
  CancellationBlocker() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_); }
  CancellationBlocker(const CancellationBlocker&) = delete;
  CancellationBlocker& operator=(const CancellationBlocker&) = delete;
  ~CancellationBlocker() { pthread_setcancelstate(state_, nullptr); }

 private:
  int state_ = 0;
};
#else
// Android and Windows cannot cancel a thread.
class [[maybe_unused]] CancellationBlocker {};
#endif

}  // namespace clwitness::layer::os
