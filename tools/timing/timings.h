#pragma once

#include <span>

#include "tools/findings/device_verdict.h"
#include "tools/table/table.h"
#include "tools/timing/estimate.h"

namespace clwitness {

// The only owner of each command's duration, window and place in time. No view reads a raw counter,
// except to show it.
class Timings {
 public:
  // All three must outlive this, unchanged.
  Timings(const Table& table, std::span<const DeviceVerdict> devices,
          std::span<const Finding> findings);

  Timing of(CommandId id) const;
  // Costs more than of().
  Placement place(CommandId id) const;

  // Visits the commands that each queue accepted, one queue after the other, as a Tally needs them.
  template <typename Visit>
  void for_each_by_queue(Visit visit) const {
    for (const auto& [queue, commands] : table_.queues) {
      for (CommandId id = commands.first; id != kNoCommand;
           id = table_.commands.next_on_queue[id]) {
        visit(id, of(id));
      }
    }
  }

  // Null when the device was not calibrated.
  const Calibration* calibration(std::size_t device) const {
    return devices_[device].calibration ? &*devices_[device].calibration : nullptr;
  }

  // Equal for kinds whose kernels shared a window, directly or through a third.
  std::uint32_t group_of(const CommandKind& kind) const { return groups_[kind.id]; }
  // The tick of the clock that stamps this kind's durations, in nanoseconds.
  std::int64_t tick_of(const CommandKind& kind) const { return clocks_[kind.id].tick; }
  // Nanoseconds from one of that clock's readings to another.
  std::int64_t span(const CommandKind& kind, DeviceTime from, DeviceTime to) const {
    return scaled_gap(from, to, clocks_[kind.id].description->scale);
  }

  const Estimator& estimator() const { return estimator_; }
  const Table& table() const { return table_; }

 private:
  struct KindClock {
    const ClockDescription* description;
    std::int64_t tick;
  };

  static std::int64_t scaled_gap(DeviceTime from, DeviceTime to, double scale);
  void apply(const Finding& finding, std::uint16_t number);
  void find_shared_windows();
  void examine_waits();
  void apply_calibration(CommandId id, Timing& timing) const;
  Interval window_of(CommandId id) const;
  Timing::Progress progress_of(CommandId id, const Shape& shape, const Interval& window) const;
  void take_counters(CommandId id, Timing& timing) const;

  const Table& table_;
  std::span<const DeviceVerdict> devices_;
  std::span<const Finding> findings_;
  std::vector<KindClock> clocks_;      // by kind
  std::vector<std::uint32_t> groups_;  // by kind

  Column<CounterMask> discredited_;
  Column<std::uint16_t> gravest_;  // a place in `findings_`, from 1
  Column<bool> wrong_;
  Column<bool> shares_window_;
  Column<bool> streamed_;               // it started straight after the one before
  std::vector<Timing::Support> waits_;  // by kind
  Estimator estimator_;
};

}  // namespace clwitness
