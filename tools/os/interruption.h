#pragma once

#include <vector>

namespace clwitness::os {

// Holds Ctrl-C and its like back for a scope, so that destructors can tidy up. A signal that came
// meanwhile ends the process when the scope does.
class DeferredInterruption {
 public:
  DeferredInterruption();
  DeferredInterruption(const DeferredInterruption&) = delete;
  DeferredInterruption& operator=(const DeferredInterruption&) = delete;
  ~DeferredInterruption();

  // Whether a signal is being held back.
  static bool pending();

 private:
  std::vector<int> deferred_;
};

}  // namespace clwitness::os
