#include "layer/opencl/repair/recorder_link.h"

#include "layer/core/command_records.h"
#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/state/objects.h"

namespace clwitness::layer::repair {

HeldEvent::HeldEvent(CommandPtr command, cl_event event, Reference reference)
    : command_(std::move(command)), event_(event) {
  ++command_->own_references;
  if (reference == Reference::kAdopted) return;
  count_event_retain(event_);
  OwnCalls(command_->device->driver)->clRetainEvent(event_);
}

HeldEvent::~HeldEvent() {
  // The last release could destroy a context in a driver whose statics are gone.
  if (exit_has_begun()) return;
  count_event_release(event_);
  OwnCalls(command_->device->driver)->clReleaseEvent(event_);
  --command_->own_references;
}

void record_isolation(cl_event event, const HostTiming& timing) {
  ThreadState* thread = this_thread();
  const EventId id = event_table.get(event).id;
  if (thread == nullptr || id == kUnknownEvent) return;
  ChunkWriter& writer = thread->writer;
  writer.append(field::Record::kIsolation, timing.ended, kNumbersOnlyBound, [&](Encoder& out) {
    using field::Isolation;
    // A blocking call has been followed by records of its own, which make this one later.
    const HostTime delay = writer.time() - timing.ended;
    out.present_number(Isolation::kEvent, writer.reference_to(id));
    out.number(Isolation::kDuration, writer.time() - timing.began);
    out.number(Isolation::kLaunchCost, timing.launch_cost.typical + delay);
    out.number(Isolation::kLaunchCostError, timing.launch_cost.error);
  });
  writer.sync();
}

void record_intervention(Intervention kind) {
  ThreadState* thread = this_thread();
  if (thread == nullptr) return;
  thread->introduce();
  thread->writer.append(field::Record::kIntervention, os::now(), kNumbersOnlyBound,
                        [&](Encoder& out) {
                          out.number(field::Intervention::kKind, static_cast<std::uint64_t>(kind));
                        });
  thread->writer.sync();
}

void record_completion(cl_event event, cl_int status, bool by_callback) {
  const EventPlace place = event_table.get(event).place();
  if (by_callback) return collect_in_callback(place, status);
  ThreadState* thread = this_thread();
  if (thread == nullptr) return;
  thread->introduce();
  collect_after_report(*thread, place, {thread->stamp(), status, false});
  thread->writer.sync();
}

bool early_callback_is_due() {
  const ThreadState* thread = this_thread();
  return thread == nullptr || thread->recording.early_callbacks != 0;
}

}  // namespace clwitness::layer::repair
