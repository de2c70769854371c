#include "tools/base/interruption.h"

#include <initializer_list>

namespace clwitness {

DeferredInterruption::DeferredInterruption() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A blocked signal becomes pending even if it is ignored, as under nohup.
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_DFL) sigaddset(&deferred_, signal);
  }
  pthread_sigmask(SIG_BLOCK, &deferred_, nullptr);
}

bool DeferredInterruption::pending() {
  sigset_t signals;
  sigpending(&signals);
  sigandset(&signals, &signals, &deferred_);
  return sigisemptyset(&signals) == 0;
}

void DeferredInterruption::stop_deferring() {
  pthread_sigmask(SIG_UNBLOCK, &deferred_, nullptr);
  sigemptyset(&deferred_);
}

}  // namespace clwitness
