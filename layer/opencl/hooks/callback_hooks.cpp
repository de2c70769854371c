// The program's event callbacks, as collection points.

#include <utility>

#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/hooks/bodies.h"

namespace clwitness::layer {
namespace {

using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

// The user data of run_program_callback, which deletes it.
struct ProgramCallback {
  EventCallback function;
  void* data;
  cl_int trigger;

  bool is_early() const { return trigger != CL_COMPLETE; }
};

void retire_program_callback(cl_event event) {
  event_table.erase_if(event, [](EventEntry& entry) {
    if (entry.callbacks != 0) --entry.callbacks;
    return entry.unreachable();
  });
}

// Collects the event, then calls the program. It stands in for each callback of the program's.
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

}  // namespace

cl_int set_event_callback(Call& call, decltype(&clSetEventCallback) real, cl_event event,
                          cl_int trigger, EventCallback function, void* data) {
  auto* callback =
      function != nullptr ? new (std::nothrow) ProgramCallback{function, data, trigger} : nullptr;
  if (callback == nullptr) return call.forward(real, event, trigger, function, data);
  if (const EventEntry entry = event_table.get(event); entry.masked_on != nullptr) {
    foresee_unprofiled_answer(call, *entry.masked_on, event);
  }
  // Keeps the entry for the callback, even if the program releases the event first.
  event_table.with(event, [](EventEntry& entry) { ++entry.callbacks; });
  cl_int result = CL_SUCCESS;
  if (callback->is_early()) {
    // Recorded, because the time that the callback takes becomes part of the command's wait.
    std::atomic<std::uint32_t>& owed = call.thread().recording.early_callbacks;
    ++owed;
    result = call.recorded({}, real, event, trigger, run_program_callback, callback);
    if (result != CL_SUCCESS) --owed;
  } else {
    result = call.forward(real, event, trigger, run_program_callback, callback);
  }
  if (result != CL_SUCCESS) {
    delete callback;
    retire_program_callback(event);
  }
  return result;
}

}  // namespace clwitness::layer
