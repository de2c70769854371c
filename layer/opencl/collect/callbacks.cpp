#include "layer/opencl/collect/callbacks.h"

#include <utility>

#include "layer/core/lifetime.h"
#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/state/objects.h"

namespace clwitness::layer {

void CL_CALLBACK run_program_callback(cl_event event, cl_int status, void* data) {
  const ProgramCallback callback = *static_cast<ProgramCallback*>(data);
  delete static_cast<ProgramCallback*>(data);
  if (!callback.is_early()) {
    collect_in_callback(event_table.get(event).place(), status);
  }

  ThreadState* thread = this_thread();
  if (thread == nullptr) {
    callback.function(event, status, callback.data);
  } else {
    // The program's calls from here are new ones, whichever call the driver is serving.
    const std::uint32_t outer_marks = std::exchange(thread->marks, 0);
    const bool outer_early = thread->in_early_callback;
    thread->in_early_callback |= callback.is_early();
    ++thread->depth;
    callback.function(event, status, callback.data);
    --thread->depth;
    thread->in_early_callback = outer_early;
    if (callback.is_early()) --thread->recording.early_callbacks;
    thread->marks = outer_marks;
  }
  retire_program_callback(event);
}

void expect_program_callback(cl_event event) {
  event_table.with(event, [](EventEntry& entry) { ++entry.callbacks; });
}

void retire_program_callback(cl_event event) {
  event_table.erase_if(event, [](EventEntry& entry) {
    if (entry.callbacks != 0) --entry.callbacks;
    return entry.unreachable();
  });
}

}  // namespace clwitness::layer
