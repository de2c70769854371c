#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "tools/durations/chains.h"
#include "tools/durations/rules/rules.h"

namespace clwitness::durations {

// Checks durations from both sides, and what the program did with its counters, in one pass.
class DurationCheck : public TraceObserver {
 public:
  // Without `unit_of`, every clock counts nanoseconds.
  explicit DurationCheck(UnitOf unit_of = {});
  DurationCheck(const DurationCheck&) = delete;
  DurationCheck& operator=(const DurationCheck&) = delete;

  void on_begin(const TraceInfo& info) override { info_ = &info; }
  void on_command(const Command& command) override;
  void on_call(const Call& call) override;
  void on_query(const ProfilingQuery& query) override;
  void on_user_event_query(std::uint64_t event) override;
  void on_skipped(const Skipped& skipped) override;
  void on_gap(const Gap& gap) override { disturb_all(gap.time); }

  bool used_units(const UnitOf& unit_of) const;

  // Adds the duration rows and its own findings to a verdict that holds all other findings.
  void conclude(FileVerdict& file);

 private:
  struct DeviceWork {
    explicit DeviceWork(std::vector<RowBounds>& bounds) : chains(bounds) {}

    BusyStretch stretch;
    Chains chains;
    // Divides all differences between readings. It shows a coarse clock in the shortest run.
    std::int64_t common_divisor = 0;
    std::optional<DeviceTime> first_start;
  };

  DeviceWork& work_on(std::size_t device);
  void place(Launch& launch, const Command& command);
  void hand_on(DeviceWork& work, bool ended);
  void disturb_all(HostTime time);
  void suspect_shortfalls(std::size_t device, FileVerdict& file) const;
  DurationRow result_of(const Row& row, const FileVerdict& file) const;
  void note_not_isolated(FileVerdict& file) const;

  const TraceInfo* info_ = nullptr;
  SeriesIndex index_;
  std::vector<RowBounds> bounds_;  // by row
  std::deque<DeviceWork> work_;    // by device
  HostWaits waits_;
  IdleSampler sampler_;
  Readings readings_;
  std::vector<std::unique_ptr<MistakeRule>> mistakes_;
  ReadLog log_;

  std::size_t latest_device_ = 0;
  std::uint32_t first_queue_ = 0;
  bool several_queues_ = false;
  bool fresh_memory_ = false;  // was allocated since the latest kernel
};

}  // namespace clwitness::durations
