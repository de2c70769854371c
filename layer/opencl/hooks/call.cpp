#include "layer/opencl/hooks/call.h"

#include "layer/core/clusters.h"
#include "layer/opencl/state/objects.h"

namespace clwitness::layer {

void Call::settle() noexcept {
  guarded([&] { note_wait(thread_, times_, drained_queue_); });
}

void EventList::look_up(cl_uint count, const cl_event* events) {
  stacked_ = true;
  first_id_ = thread_.event_ids.size();
  first_place_ = thread_.event_places.size();
  if (events == nullptr) return;
  for (cl_event event : std::span(events, count)) {
    const EventEntry entry = event_table.get(event);
    thread_.event_ids.push_back(entry.id);
    if (entry.held) thread_.event_places.push_back(entry.place());
    // The driver will stop here too, and the count may be wrong.
    if (event == nullptr) return;
  }
}

}  // namespace clwitness::layer
