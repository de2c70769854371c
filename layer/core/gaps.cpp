#include "layer/core/gaps.h"

namespace clwitness::layer {
namespace {

// No command between a gap's two records is promised to be in the trace, and all others are. So the
// first is written before the gap begins, and the second after it has ended.
void begin_or_end_gap(ThreadState& thread, HostTime now, bool boundary) {
  Budget& budget = thread.recording.budget;
  if (!budget.should_pause(now, boundary) && !budget.should_resume(now, boundary)) return;
  const Locked locked(thread.recording.gap_change, 0);
  if (!locked) return;
  if (budget.should_pause(now, boundary)) {
    write_gap(thread.writer, thread.stamp(), false);
    budget.pause(now);
  } else if (budget.should_resume(now, boundary)) {
    thread.skipped.write(thread.writer, thread.shapes, now);
    budget.resume(now);
    write_gap(thread.writer, thread.stamp(), true);
  }
}

}  // namespace

Treatment reconsider_gap(ThreadState& thread, Rarity rarity) {
  constexpr std::uint32_t kCommandsBetweenClocks = 64;
  thread.skipped.until_clock = kCommandsBetweenClocks;
  const HostTime now = thread.stamp();
  thread.skipped.write_if_due(thread.writer, thread.shapes, now);
  begin_or_end_gap(thread, now, false);
  const Budget& budget = thread.recording.budget;
  const bool recorded = !budget.in_gap() || rarity == Rarity::kNew ||
                        (rarity == Rarity::kRare && budget.affords_exception(now));
  return recorded ? Treatment::kRecord : Treatment::kCountAndTime;
}

void charge_event(ThreadState& thread, DeviceState& device, CallTimes times, bool blocking) {
  constexpr std::uint64_t kCpu = 2;  // in the schema's device types
  if (!blocking) device.event_cost.note_call(true, times.returned - times.entered);
  thread.recording.budget.charge(times.returned,
                                 device.event_cost.estimate((device.record.type & kCpu) != 0));
}

void settle_call(ThreadState& thread, HostTime returned, bool boundary) {
  // What a hook does before the driver's turn is not measured. It is the smaller part.
  constexpr HostTime kCostBeforeCall = 200;
  thread.introduce();
  const HostTime now = thread.stamp();
  if (returned != 0) thread.recording.budget.charge(now, now - returned + kCostBeforeCall);
  thread.skipped.write_if_due(thread.writer, thread.shapes, now);
  begin_or_end_gap(thread, now, boundary);
}

}  // namespace clwitness::layer
