#include "layer/opencl/harvest/callbacks.h"

#include <new>
#include <utility>

#include "layer/opencl/harvest/occasions.h"
#include "layer/opencl/lifetime.h"
#include "layer/opencl/state/objects.h"

namespace clwitness::layer {
namespace {

void harvest_in_callback(EventPlace place, cl_int status) noexcept {
  if (place.queue == nullptr || status > CL_COMPLETE || exit_has_begun()) return;
  const os::ErrnoKeeper errno_keeper;
  ThreadState* thread = this_thread();
  if (thread == nullptr) return;
  ++thread->depth;
  try {
    thread->introduce();
    harvest_after_report(*thread, place, {thread->stamp(), status, true});
    thread->writer.sync();
  } catch (const std::bad_alloc&) {
    thread->recording.file.stop(ENOMEM);
  }
  --thread->depth;
}

void CL_CALLBACK on_watched_event(cl_event /*event*/, cl_int status, void* data) {
  const EventPlace place = *static_cast<EventPlace*>(data);
  delete static_cast<EventPlace*>(data);
  harvest_in_callback(place, status);
}

}  // namespace

void CL_CALLBACK run_program_callback(cl_event event, cl_int status, void* data) {
  const ProgramCallback callback = *static_cast<ProgramCallback*>(data);
  delete static_cast<ProgramCallback*>(data);
  if (!callback.is_early()) {
    harvest_in_callback(event_table.get(event).place(), status);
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

void watch_event(ThreadState& thread, const Driver& driver, cl_event event, EventPlace place) {
  const std::uint32_t outer_marks = std::exchange(thread.marks, driver.mark);
  auto* data = new (std::nothrow) EventPlace(place);
  if (data != nullptr &&
      driver.next.clSetEventCallback(event, CL_COMPLETE, on_watched_event, data) != CL_SUCCESS) {
    delete data;
  }
  driver.next.clReleaseEvent(event);
  thread.marks = outer_marks;
}

}  // namespace clwitness::layer
