#include "tools/report/wall_time.h"

#include <algorithm>

namespace clwitness {
namespace {

// The one place where the report reads counters that may be wrong: it shows the sum that a
// program would have got, as a claim. Like such a program, it lets a negative span wrap.
void add_claim(const CommandRow& row, DeviceWallTime& time) {
  const Reading& start = row.command.counters[kStart];
  const Reading& end = row.command.counters[kEnd];
  if (!start.has_value() || !end.has_value()) return;
  const auto claim = static_cast<double>(end.value - start.value);
  time.claimed += claim;
  if (row.timing.basis == Timing::Basis::kMeasured || row.timing.finding == nullptr) return;
  time.claimed_falsely += claim;
  // A wrong unit is named only if it is the only fault.
  if (time.rule.empty() || !row.timing.finding->factor) time.rule = row.timing.finding->rule;
}

}  // namespace

void DeviceWallTime::merge(const DeviceWallTime& other) {
  instances += other.instances;
  wall += other.wall;
  summed += other.summed;
  busy += other.busy;
  in_order_overlap += other.in_order_overlap;
  unplaced += other.unplaced;
  busy_at_most += other.busy_at_most;
  claimed += other.claimed;
  claimed_falsely += other.claimed_falsely;
  if (rule.empty()) rule = other.rule;
}

void WallTime::shorten_to(double length) {
  wall = std::min(wall, length);
  host_blocked = std::min(host_blocked, wall);
  for (auto& [index, device] : devices) {
    device.wall = std::max(std::min(device.wall, length), device.busy);
    device.busy_at_most = std::min(device.busy_at_most, device.wall);
  }
}

void WallTimeBuilder::Extent::include(HostTime time) {
  if (!is_known(time)) return;
  first = std::min(first, time);
  last = std::max(last, time);
}

void WallTimeBuilder::add(const CommandRow& row) {
  for (const HostTime time : {row.command.entered, row.command.returned, row.done()}) {
    extent_.include(time);
    has_host_times_ |= is_known(time);
  }
  DeviceState& device = devices_[row.device()];
  if (!row.works()) return;
  add_claim(row, device.time);
  if (!row.placed()) return add_unplaced(row, device);
  for (const HostTime time : {row.start(), row.end()}) {
    extent_.include(time);
    device.extent.include(time);
  }
  device.time.summed += static_cast<double>(std::max<HostTime>(row.end() - row.start(), 0));
  device.busy.add(row.start(), row.end());
  device.maybe_busy.add(row.start(), row.end());
  if (!row.shape().queue.in_order) return;
  std::optional<HostTime>& queue_end = queue_ends_[row.queue()];
  const HostTime free_from = std::max(queue_end.value_or(kNoTime), row.start());
  device.time.in_order_overlap += static_cast<double>(std::min(free_from, row.end()) - row.start());
  queue_end = std::max(free_from, row.end());
}

void WallTimeBuilder::add_unplaced(const CommandRow& row, DeviceState& device) {
  ++device.time.unplaced;
  const HostTime entered = row.command.entered;
  if (is_known(entered)) {
    device.maybe_busy.add(entered, is_known(row.done()) ? row.done() : info_.end);
  } else {
    device.unbounded = true;
  }
}

void WallTimeBuilder::add_blocked(HostTime entered, HostTime returned) {
  if (devices_.empty()) return;
  extent_.include(returned);
  blocked_.add(std::max(entered, extent_.first), returned);
}

void WallTimeBuilder::add_pause(HostTime from, HostTime to) {
  if (from >= to || devices_.empty()) return;
  extent_.include(to);
  for (auto& [index, device] : devices_) {
    device.paused = true;
    device.maybe_busy.add(from, to);
  }
}

WallTime WallTimeBuilder::result() {
  WallTime result{.host_blocked = static_cast<double>(blocked_.covered()),
                  .shows_waits = info_.process.source != Process::Source::kTable};
  for (auto& [index, device] : devices_) {
    DeviceWallTime& time = result.devices[index] = device.time;
    time.instances = 1;
    // Without host times, nothing relates one device's clock to another's.
    time.wall = has_host_times_ ? extent_.length() : device.extent.length();
    time.busy = std::min(static_cast<double>(device.busy.covered()), time.summed);
    time.in_order_overlap = std::min(time.in_order_overlap, time.overlap());
    const auto most = static_cast<double>(device.maybe_busy.covered());
    time.busy_at_most = time.unplaced == 0 && !device.paused ? time.busy
                        : device.unbounded                   ? time.wall
                                                             : std::min(most, time.wall);
    result.wall = std::max(result.wall, time.wall);
  }
  return result;
}

}  // namespace clwitness
