#pragma once

#include <csignal>

namespace clwitness {

// Holds Ctrl-C and its like back for a scope, so that destructors can tidy up. A signal that came
// meanwhile ends the process when the scope does.
class DeferredInterruption {
 public:
  DeferredInterruption();
  DeferredInterruption(const DeferredInterruption&) = delete;
  DeferredInterruption& operator=(const DeferredInterruption&) = delete;
  ~DeferredInterruption() { stop_deferring(); }

  // Whether a signal is being held back.
  static bool pending();
  // Also for a forked child, which inherits the deferral.
  static void stop_deferring();

 private:
  static inline sigset_t deferred_{};
};

}  // namespace clwitness
