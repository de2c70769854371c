#pragma once

#include <functional>
#include <map>

#include "tools/timing/timings.h"

namespace clwitness {

// Launching a command, or waking from a wait, takes up to about this long. More is a holdup.
inline constexpr std::int64_t kLaunchScale = 100'000;

inline constexpr Interval kAllTime = {INT64_MIN / 4, INT64_MAX / 4};

// The time that both hold. Unknown when there is none.
inline Interval common(Interval a, Interval b) {
  const Interval both = {std::max(a.begin, b.begin), std::min(a.end, b.end)};
  return a.known() && both.begin <= both.end ? both : Interval();
}

// Why a device had nothing to run. It may have been busy in kIdleUnknown time.
enum IdleCause : std::uint8_t {
  kIdleNotEnqueued,
  kIdleRoundTrip,
  kIdleBuild,
  kIdleDependency,
  kIdleNotSubmitted,
  kIdleNotStarted,
  kIdleUnknown,
  kIdleCauses,
};

struct IdleCauseName {
  const char* id;
  const char* phrase;  // completes "The device had nothing to run because ..."
  const char* colour;  // on the page
};

// By IdleCause.
inline constexpr IdleCauseName kIdleCauseNames[kIdleCauses] = {
    {"not-enqueued", "the program had not enqueued the next command", "host"},
    {"round-trip", "the host was returning from a wait, or inside the next enqueue call",
     "waiting"},
    {"build", "a program was being built, or a kernel compiled", "build"},
    {"dependency", "the next command waited for a user event or another queue", "region"},
    {"not-submitted", "the driver had not submitted the next command", "cold"},
    {"not-started", "the device had not started the next command", "driver"},
    {"unknown", "the trace cannot say; it may have been busy", "unknown"},
};

// A time in which a device ran nothing, for one cause.
struct IdleSpan {
  Interval time;
  IdleCause cause = kIdleUnknown;
  CommandId previous = kNoCommand;  // that ended last
  CommandId next = kNoCommand;      // that it was waiting for; kNoCommand if none was recorded
};

// kPolls is a run of polls of one event. An enqueue call that the driver refused is kOther.
enum class CallMode : std::uint8_t { kOther, kBuild, kPolls, kWait, kBlocking, kNonBlocking };

// A call of the host that returned: an enqueue call, or any other.
struct HostCall {
  Interval time;  // with that in which the library let its command run alone
  CallMode mode = CallMode::kOther;
  std::string_view function;  // empty in an imported table
  std::uint32_t thread = 0;
  RegionId region = 0;
  CommandId command = kNoCommand;  // that it enqueued
  const Shape* shape = nullptr;    // likewise
  std::uint64_t row = 0;           // of any other, among the table's calls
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

// A list of commands. It takes no memory while it holds all of them in their own order.
class CommandList {
 public:
  std::uint64_t size() const { return size_; }
  CommandId operator[](std::uint64_t place) const { return place + offsets_[place]; }
  void add(CommandId id) {
    offsets_.set(size_, id - size_);
    ++size_;
  }

 private:
  Column<std::uint64_t> offsets_;
  std::uint64_t size_ = 0;
};

// What the devices and the host's threads of one trace did when. Commands that do no work, failed
// ones and inner ones are left out.
class Activity {
 public:
  // `timings` must outlive this.
  explicit Activity(const Timings& timings);

  const Timings& timings() const { return timings_; }
  const Table& table() const { return table_; }
  const TraceInfo& info() const { return table_.info; }
  bool imported() const { return info().process.imported(); }

  // Whether believed counters say when it ran.
  bool placed(CommandId id) const { return !is_unplaced_[id] && is_known(begin_[id]); }
  // When it ran if it is placed, and otherwise when it may have. Unknown for one that is left out.
  Interval execution(CommandId id) const { return {begin_[id], end_[id]}; }
  // When the wait lists and barriers that held it let go. kNoTime when there were none.
  HostTime released(CommandId id) const { return released_[id]; }
  // The entry of the first call that flushed it. kNoTime when none did.
  HostTime flushed(CommandId id) const { return flushed_[id]; }
  // How its thread last waited since enqueuing the work before it.
  WaitKind wait_before(CommandId id) const { return wait_before_[id]; }
  // The commands that it stands for under a budget: 0 when others stand for it.
  double weight(CommandId id) const { return static_cast<double>(weights_[id]) / kWeightUnit; }
  HostCall enqueue_call(CommandId id) const;

  // How long that thread waited for devices within `time`.
  double waiting(std::uint32_t thread, Interval time) const;

  // A device's commands, by the beginning of execution().
  const CommandList& order(std::size_t device) const { return devices_[device].order; }
  // From the first call or command of the trace to the last.
  Interval whole_run() const { return whole_run_; }
  // When work may have run that believed counters do not place, or a user event held work back.
  const IntervalSet& unplaced() const { return unplaced_; }
  const IntervalSet& unrecorded() const { return timings_.estimator().unrecorded(); }
  // What timing added to the kernels for which the program had asked no event.
  double added_by_timing() const { return added_by_timing_; }

  // In order of time, from the device's first enqueue to its last completion.
  void for_each_idle(std::size_t device, const std::function<void(const IdleSpan&)>& visit) const;
  // In the order of their ends.
  void for_each_wait(const std::function<void(const HostWait&)>& visit) const;
  // What a wait, or any other call, paid for: the placed commands that ran during `time` and were
  // over by its end, each with the part of `time` that it took. Where commands of one device
  // overlap, the one that began first takes the time.
  void for_each_paid(Interval time,
                     const std::function<void(CommandId, std::int64_t)>& visit) const;
  // How much of `time` those commands take.
  std::int64_t working(Interval time) const;

 protected:
  // Visits the calls that may reach into `within`, in the order of their returns.
  template <typename Visit>
  void walk_calls(Visit visit, Interval within = kAllTime) const {
    const CommandColumns& commands = table_.commands;
    const CallColumns& calls = table_.calls;
    std::uint64_t row = first_row_from(calls.returned, calls.size, within.begin);
    for (CommandId id = 0; id <= commands.size; ++id) {
      const HostTime returned = id < commands.size ? commands.returned[id] : INT64_MAX;
      for (; row < calls.size && calls.returned[row] < returned; ++row) {
        if (calls.entered[row] <= within.end) visit(other_call(row));
      }
      if (id == commands.size || commands.entered[id] > within.end) continue;
      const HostTime end = std::max(returned, commands.isolated_until[id]);
      if (is_known(end) && end < within.begin) continue;
      if (!table_.shape_of(id).inner) visit(enqueue_call(id));
    }
  }

 private:
  static constexpr std::int64_t kWeightUnit = 1024;

  struct DeviceState {
    CommandList order;
    Column<std::int64_t> outlasted;  // by place in `order`: reach() less that command's own end
    Interval span;
    IntervalSet unrecorded;
    // A first launch that takes longer than this to start was being compiled.
    std::int64_t compile_above = 0;
  };
  class IdleSweep;

  HostCall other_call(std::uint64_t row) const;
  void follow_host();
  void place_commands();
  void take_polls();
  void find_drained();
  void order_commands(DeviceState& device);
  void find_unrecorded(DeviceState& device) const;
  void find_compile_threshold(DeviceState& device) const;
  HostTime entered(CommandId id) const;
  // The latest end of a placed command up to that place in the device's order.
  HostTime reach(const DeviceState& device, std::uint64_t place) const {
    return end_[device.order[place]] + device.outlasted[place];
  }

  const Timings& timings_;
  const Table& table_;
  Column<bool> is_unplaced_;
  TimeColumn queued_;  // only where the entry of the call is unknown
  TimeColumn submitted_;
  TimeColumn begin_;
  TimeColumn end_;
  TimeColumn released_;
  TimeColumn flushed_;
  Column<WaitKind> wait_before_;
  Column<std::int64_t, kWeightUnit> weights_;

  std::vector<DeviceState> devices_;
  std::map<std::uint32_t, IntervalSet> waits_;  // by thread
  // The same, less the time in which any device worked. Empty with one device.
  std::map<std::uint32_t, IntervalSet> returning_;
  IntervalSet builds_;
  IntervalSet drained_;  // no thread had work in a queue, recorded or not
  IntervalSet unplaced_;
  Interval whole_run_;
  double added_by_timing_ = 0;
};

// Inline, so that a walk reads only the columns that it needs.
[[gnu::always_inline]] inline HostCall Activity::enqueue_call(CommandId id) const {
  const CommandColumns& commands = table().commands;
  const Shape& shape = table().shape_of(id);
  const Interval time = {commands.entered[id],
                         std::max(commands.returned[id], commands.isolated_until[id])};
  // An imported table does not say which calls blocked, but its times show it.
  const HostTime done = imported() ? commands.implied_done[id] : kNoTime;
  const CallMode mode = shape.kind == nullptr || commands.result[id] != 0 ? CallMode::kOther
                        : shape.blocking || (is_known(done) && done <= time.end)
                            ? CallMode::kBlocking
                            : CallMode::kNonBlocking;
  return {{time.end < time.begin ? kNoTime : time.begin, time.end},
          mode,
          shape.function,
          commands.thread[id],
          commands.region[id],
          id,
          &shape};
}

}  // namespace clwitness
