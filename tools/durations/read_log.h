#pragma once

#include <functional>
#include <vector>

#include "tools/clock/stamp.h"
#include "tools/durations/launch.h"
#include "tools/model/observer.h"

namespace clwitness::durations {

// A command, and what the program read of it.
struct ReadCommand {
  const Series* series = nullptr;  // null when the command did not run
  CommandId id = 0;
  HostTime entered = kNoTime;
  HostTime done = kNoTime;
  std::int64_t duration = 0;  // by the driver
  // The values that the program was given: START and END, or in place of either another counter.
  DeviceTime from = 0;
  DeviceTime to = 0;
  CounterMask read = 0;
  CounterMask repaired = 0;
  bool too_early = false;  // it was given a value that was not yet final
  bool timed = false;      // as in Launch
  bool first = false;      // of its series

  const Row& row() const { return *series->row; }
  bool has_duration() const { return (read & kDurationCounters) == kDurationCounters; }
  Counter from_counter() const { return has_duration() ? kStart : first_of(read); }
  Counter to_counter() const { return has_duration() ? kEnd : last_of(read); }
  // `counter` must be from_counter() or to_counter(), if any was read.
  WitnessStamp stamp(Counter counter) const;
};

// Holds each command for as long as the reader can deliver a query of it, then passes it on. So a
// rule sees commands in order and complete, however late the program read them.
class ReadLog {
 public:
  explicit ReadLog(std::function<void(const ReadCommand&)> take) : take_(std::move(take)) {}

  void add(const Launch& launch) {
    ReadCommand* command = find(launch.id);
    if (command == nullptr) return;
    command->series = launch.series;
    command->entered = launch.entered;
    command->done = launch.done;
    command->duration = launch.duration;
    command->timed = launch.timed;
    command->first = launch.first;
  }

  void add(const ProfilingQuery& query);
  // Counters that the program is known to have read, without a query to show it.
  void add_all_counters(const Command& command);
  void finish();

 private:
  static constexpr std::size_t kHeld = 1U << 16;

  ReadCommand* find(CommandId id);
  void pass_on(const ReadCommand& command);
  void add_reading(CommandId id, Counter counter, DeviceTime value);

  std::function<void(const ReadCommand&)> take_;
  std::vector<ReadCommand> ring_;
  CommandId next_ = 0;
  bool any_read_ = false;
};

// Whether the command was not yet complete when the program asked, to judge by the answer.
bool came_too_early(const ProfilingQuery& query);

}  // namespace clwitness::durations
