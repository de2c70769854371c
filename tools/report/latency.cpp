#include "tools/report/latency.h"

#include <algorithm>
#include <utility>

namespace clwitness {

void LaunchSpans::merge(const LaunchSpans& other) {
  launches += other.launches;
  for (std::size_t span = 0; span < spans.size(); ++span) spans[span].merge(other.spans[span]);
}

void DeviceLatency::merge(const DeviceLatency& other) {
  all.merge(other.all);
  idle.merge(other.idle);
  alignment_errors.merge(other.alignment_errors);
}

void LatencyBuilder::add(const CommandRow& row, HostTime ready, bool cold) {
  const Command& command = row.command;
  LastLaunch& last = last_launches_[row.queue()];
  if (last.done <= command.entered) note_return(last);
  last = {};
  if (!row.is_kernel()) return;

  const auto& at = row.placement.at;
  const HostTime enqueued = is_known(command.entered) ? command.entered : at[kQueued];
  const bool idle = !cold && is_known(enqueued) && ready <= enqueued;
  // Before OpenCL 2.0 there is no COMPLETE.
  const HostTime complete = is_known(at[kComplete]) ? at[kComplete] : at[kEnd];
  last = {row.device(), idle, command.entered, complete, row.done()};
  DeviceLatency& device = latency_[row.device()];
  ++device.all.launches;
  device.idle.launches += idle;
  if (is_known(command.entered) && std::ranges::any_of(at, is_known)) {
    device.alignment_errors.add(row.placement.alignment_error);
  }
  note(last, kEntryToQueued, command.entered, at[kQueued]);
  note(last, kQueuedToSubmit, at[kQueued], at[kSubmit]);
  note(last, kSubmitToStart, at[kSubmit], at[kStart]);
  note(last, kStartToEnd, at[kStart], at[kEnd]);
  note(last, kEndToComplete, at[kEnd], at[kComplete]);
  note(last, kQueuedToStart, at[kQueued], at[kStart]);
  note(last, kQueuedToEnd, at[kQueued], at[kEnd]);
  note(last, kSubmitToComplete, at[kSubmit], at[kComplete]);
  note(last, kEnqueueCall, command.entered, command.returned);
  if (!cold && ready > enqueued && is_known(enqueued) && !command.isolation) {
    note(last, kBackToBack, ready, at[kStart]);
  }
}

void LatencyBuilder::add(const Call& call) {
  if (call.kind != Call::Kind::kFinish && call.kind != Call::Kind::kWait) return;
  constexpr std::size_t kRememberedWaits = 1024;
  if (waits_.size() == kRememberedWaits) waits_.erase(waits_.begin());
  waits_.emplace_hint(waits_.end(), call.returned, call.entered);
}

Latency LatencyBuilder::result() {
  for (const auto& [queue, launch] : last_launches_) note_return(launch);
  return std::move(latency_);
}

void LatencyBuilder::note(const LastLaunch& launch, LaunchSpan span, HostTime from, HostTime to) {
  if (!is_known(from) || !is_known(to)) return;
  DeviceLatency& device = latency_[launch.device];
  device.all.spans[span].add(to - from);
  if (launch.idle) device.idle.spans[span].add(to - from);
}

void LatencyBuilder::note_return(const LastLaunch& launch) {
  note(launch, kRoundTrip, launch.entered, launch.done);
  // A host that began to wait only after the end had no waking to do.
  const auto wait = waits_.find(launch.done);
  if (wait == waits_.end() || wait->second <= launch.complete) {
    note(launch, kCompleteToAwake, launch.complete, launch.done);
  }
}

}  // namespace clwitness
