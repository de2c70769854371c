#pragma once

#include "tools/report/reported_trace.h"

namespace clwitness {

// Where the host time of calls went. The parts add up to the whole.
struct TimeParts {
  double waiting = 0;  // while other commands were running
  double own = 0;      // while the call's own command was
  double driver = 0;   // while neither was
  double unknown = 0;  // while work may have run that counters do not place

  double total() const { return waiting + own + driver + unknown; }
  TimeParts& operator+=(const TimeParts& other);
};

struct CallSplit {
  struct Cause {
    const CommandKind* kind = nullptr;
    std::uint64_t commands = 0;
    double time = 0;
  };

  TimeParts parts;
  std::vector<Cause> causes;  // of the waiting, longest first
};

// Of a call that waits. `own` is the command that it enqueued, or kNoCommand.
CallSplit split_wait(const ReportedTrace& trace, Interval time, CommandId own = kNoCommand);

// Absent for an enqueue call that waited for no command.
std::optional<CallSplit> split_enqueue(const ReportedTrace& trace, CommandId id);

// A finish, a wait for events, or a run of polls of one event.
bool is_wait(const CallColumns& calls, std::uint64_t index);

}  // namespace clwitness
