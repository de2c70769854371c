#include "layer/core/lifetime.h"
#include "layer/os/export.h"

// What include/clwitness.h and the Python package call, perhaps before any loader has started the
// library. Enters a region, or leaves the innermost when `name` is null.
CLWITNESS_EXPORT void clwitness_mark_region(const char* name) noexcept {
  using namespace clwitness::layer;
  static const bool started = start_recorder();
  if (!started) return;
  run_in_recorder([&](ThreadState& thread) {
    if (name == nullptr && !thread.introduced) return;
    thread.introduce();
    if (thread.cluster.in_gap) thread.skipped.write(thread, os::now());
    if (name != nullptr) {
      thread.annotations.enter_region(thread.writer, thread.stamp(), name);
    } else {
      thread.annotations.leave_region(thread.writer, thread.stamp());
    }
  });
}
