#include "tools/os/interruption.h"

#include <csignal>

#include "tools/os/libuv.h"

namespace clwitness::os {
namespace {

volatile std::sig_atomic_t held_signal = 0;

void hold_signal(int signal) { held_signal = signal; }

}  // namespace

DeferredInterruption::DeferredInterruption() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // One that is ignored, as under nohup, stays so.
    const auto before = std::signal(signal, hold_signal);
    if (before == SIG_DFL) {
      deferred_.push_back(signal);
    } else if (before != SIG_ERR) {
      std::signal(signal, before);
    }
  }
}

DeferredInterruption::~DeferredInterruption() {
  for (const int signal : deferred_) std::signal(signal, SIG_DFL);
  if (pending()) std::raise(held_signal);
}

bool DeferredInterruption::pending() { return held_signal != 0; }

}  // namespace clwitness::os
