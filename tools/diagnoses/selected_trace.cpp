#include "tools/diagnoses/selected_trace.h"

namespace clwitness {

TimeParts& TimeParts::operator+=(const TimeParts& other) {
  waiting += other.waiting;
  own += other.own;
  driver += other.driver;
  unknown += other.unknown;
  return *this;
}

SelectedTrace::SelectedTrace(const Timings& timings, const Selection& selection)
    : Activity(timings), selector_(selection, info()) {
  for (CommandId id = 0; !selection.is_whole() && id < table().commands.size; ++id) {
    left_out_.set(id, !selector_.has_command(timings, id));
  }
  if (selection.region.empty()) {
    run_.add(selected(0, whole_run()));
    return;
  }
  for (const RegionSpan& stay : table().region_spans) {
    run_.add(selected(stay.region, {stay.entered, stay.left}));
  }
}

bool SelectedTrace::can_capture() const {
  return !imported() && std::ranges::count(info().devices, Api::kOpenCl, &Device::api) > 0;
}

Interval SelectedTrace::wall(std::optional<std::size_t> device) const {
  const CommandColumns& commands = table().commands;
  Interval wall;
  for (CommandId id = 0; id < commands.size; ++id) {
    const CommandKind* kind = table().shape_of(id).kind;
    if (kind == nullptr || !has(id) || kind->device != device.value_or(kind->device)) continue;
    wall.include({commands.entered[id], commands.returned[id]});
    wall.include({.end = commands.implied_done[id]});
    if (placed(id)) wall.include(execution(id));
  }
  if (!wall.known()) return {0, 0};
  for (const Skipped& skipped : table().skipped) {
    const Interval counted = {skipped.counted_at, skipped.counted_at};
    if (has(skipped.region, counted)) wall.end = std::max(wall.end, counted.end);
  }
  if (!info().open_calls.empty() && selection().is_whole()) wall.include({.end = info().end});
  return wall;
}

IntervalSet SelectedTrace::blocked(Interval wall) const {
  IntervalSet calls;
  for_each_call([&](const HostCall& call) {
    if (blocks(call)) calls.add(common(selected(call.region, call.time), wall));
  });
  return calls;
}

bool SelectedTrace::blocks(const HostCall& call) const {
  if (call.mode == CallMode::kNonBlocking) return split(call).waited;
  return call.mode == CallMode::kWait || call.mode == CallMode::kBlocking;
}

// A cluster that ends with a wait is closed once the counters are read.
std::int64_t SelectedTrace::reading_in(Interval pause) const {
  const auto cluster = std::ranges::upper_bound(table().clusters, pause.begin, {}, &Cluster::ended);
  const bool closes = cluster != table().clusters.end() && cluster->waited &&
                      cluster->began <= pause.begin && cluster->ended <= pause.end;
  return closes ? cluster->ended - pause.begin : 0;
}

// Only the commands of `queue` count, unless that is 0.
CallSplit SelectedTrace::split_on_queue(const HostCall& call, std::uint32_t queue) const {
  const auto length = static_cast<double>(call.time.length());
  CallSplit split{.waited = true};
  TimeParts& parts = split.parts;
  for_each_paid(call.time, [&](CommandId id, std::int64_t paid) {
    const Shape& shape = table().shape_of(id);
    if (queue != 0 && shape.queue.id != queue) return;
    // Devices that work side by side cannot take more than the call did.
    const double share = std::min(static_cast<double>(paid), length - parts.total());
    (id == call.command ? parts.own : parts.waiting) += share;
    if (id == call.command) return;
    CallSplit::Cause& cause = split.causes[shape.kind->id];
    cause = {cause.commands + 1, cause.time + share};
  });
  parts.driver = length - parts.total();
  return split;
}

CallSplit SelectedTrace::split(const HostCall& call) const {
  const bool non_blocking = call.mode == CallMode::kNonBlocking;
  if (non_blocking ? is_known(table().commands.isolated_until[call.command])
                   : call.mode >= CallMode::kPolls) {
    CallSplit split = split_on_queue(call, 0);
    const auto open = unplaced().length_within(call.time) + unrecorded().length_within(call.time);
    split.parts.unknown = std::min(split.parts.driver, static_cast<double>(open));
    split.parts.driver -= split.parts.unknown;
    return split;
  }
  // The device being busy during a slow call proves nothing. Commands of its own queue must also
  // have ended, and taken most of the call's time.
  if (non_blocking && call.time.length() >= kLaunchScale) {
    CallSplit split = split_on_queue(call, call.shape->queue.id);
    if (split.parts.driver <= split.parts.total() / 2) return split;
  }
  return {.parts = {.driver = static_cast<double>(call.time.length())}};
}

}  // namespace clwitness
