#pragma once

#include <array>
#include <functional>
#include <map>

#include "tools/timing/timings.h"

namespace clwitness {

// Launching a command, or waking from a wait, takes up to about this long. More is a holdup.
inline constexpr std::int64_t kLaunchScale = 100'000;

// Why a device had nothing to run. It may have been busy in kUnknown time.
enum class IdleCause : std::uint8_t {
  kNotEnqueued,
  kRoundTrip,
  kBuild,
  kDependency,
  kNotSubmitted,
  kNotStarted,
  kUnknown,
};

inline constexpr std::size_t kIdleCauses = 7;

// "not-enqueued".
std::string_view cause_name(IdleCause cause);
// Completes "The device had nothing to run because ...".
std::string_view cause_phrase(IdleCause cause);

// A time in which a device ran nothing, for one cause.
struct IdleSpan {
  Interval time;
  IdleCause cause = IdleCause::kUnknown;
  CommandId previous = kNoCommand;  // that ended last
  CommandId next = kNoCommand;      // that it was waiting for; kNoCommand if none was recorded
  std::int64_t busy_before = 0;     // the device's busy time so far
};

// How a thread waits for a device.
enum class WaitKind : std::uint8_t { kNone, kFinish, kEvents, kPoll, kTransfer };

// One wait of the host: a finish, a wait for events, polling, or a blocking enqueue call.
struct HostWait {
  Interval time;
  WaitKind kind = WaitKind::kNone;
  std::uint32_t thread = 0;
  RegionId region = 0;
  CommandId latest = kNoCommand;  // the last work that the thread had enqueued, or the call's own
};

// What the devices and the host's threads of one trace did when. Commands that do no work, failed
// ones and inner ones are left out.
class Activity {
 public:
  // `timings` must outlive this. `on_work` is shown each command that is not left out, in order.
  explicit Activity(const Timings& timings,
                    const std::function<void(CommandId, const Timing&)>& on_work = {});

  const Table& table() const { return timings_.table(); }
  const Timings& timings() const { return timings_; }

  // Whether believed counters say when it ran.
  bool placed(CommandId id) const { return !unplaced_[id] && is_known(begin_[id]); }
  // When it ran if it is placed, and otherwise when it may have. Unknown for one that is left out.
  Interval execution(CommandId id) const { return {begin_[id], end_[id]}; }
  // When the wait lists and barriers that held it let go. kNoTime when there were none.
  HostTime released(CommandId id) const { return released_[id]; }
  // The entry of the first call that flushed it. kNoTime when none did.
  HostTime flushed(CommandId id) const { return flushed_[id]; }
  // How its thread last waited since enqueuing the work before it.
  WaitKind wait_before(CommandId id) const { return wait_before_[id]; }

  // How long that thread waited for devices within `time`.
  double waiting(std::uint32_t thread, Interval time) const;

  // A device's commands, by the beginning of execution().
  std::span<const CommandId> order(std::size_t device) const { return devices_[device].order; }
  // From the device's first enqueue to its last completion. Set-up and exit lie outside.
  Interval span(std::size_t device) const { return devices_[device].span; }
  // From the first call or command of the trace to the last.
  Interval run() const { return run_; }

  // In order of time. Together with the time in which placed commands ran, they fill span().
  void for_each_idle(std::size_t device, const std::function<void(const IdleSpan&)>& visit) const;
  // In the order of their ends.
  void for_each_wait(const std::function<void(const HostWait&)>& visit) const;
  // What a wait, or any other call, paid for: the placed commands that ran during `time` and were
  // over by its end, each with the part of `time` that it took. Where commands of one device
  // overlap, the one that began first takes the time.
  void for_each_paid(Interval time,
                     const std::function<void(CommandId, std::int64_t)>& visit) const;

 private:
  struct DeviceState {
    std::vector<CommandId> order;
    TimeColumn reach;  // by place in `order`: the latest end of a placed command so far
    Interval span;
    IntervalSet unrecorded;
    // A first launch that takes longer than this to start was being compiled.
    std::int64_t compile_above = 0;
  };
  class IdleSweep;

  template <typename OnCommand, typename OnCall, typename OnWait>
  void walk_host(OnCommand on_command, OnCall on_call, OnWait on_wait) const;
  void follow_host();
  void place_commands(const std::function<void(CommandId, const Timing&)>& on_work);
  void take_polls();
  void find_drained();
  void order_commands(DeviceState& device);
  void find_unrecorded(DeviceState& device) const;
  void find_compile_threshold(DeviceState& device) const;
  HostTime entered(CommandId id) const;

  const Timings& timings_;
  Column<bool> unplaced_;
  TimeColumn queued_;  // only where the entry of the call is unknown
  TimeColumn submitted_;
  TimeColumn begin_;
  TimeColumn end_;
  TimeColumn released_;
  TimeColumn flushed_;
  Column<WaitKind> wait_before_;

  std::vector<DeviceState> devices_;
  std::map<std::uint32_t, IntervalSet> waits_;  // by thread
  // The same, less the time in which any device worked. Empty with one device.
  std::map<std::uint32_t, IntervalSet> returning_;
  IntervalSet builds_;
  IntervalSet drained_;  // no thread had work in a queue, recorded or not
  Interval run_;
};

}  // namespace clwitness
