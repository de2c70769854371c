#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/report/command_row.h"

namespace clwitness {

// Where the host time of calls went. The parts add up to the whole.
struct TimeParts {
  double waiting = 0;  // while earlier commands that the call depends on were running
  double own = 0;      // while its own command was running
  double driver = 0;   // while neither was
  double unknown = 0;  // in place of `driver`, when one of those commands has no usable counters

  double total() const { return waiting + own + driver + unknown; }
  TimeParts& operator+=(const TimeParts& other);
};

struct Cause {
  std::string what;  // a CommandKind::phrase
  std::uint64_t commands = 0;
  double time = 0;
};

struct CallSplit {
  TimeParts parts;
  std::vector<Cause> causes;  // of the waiting, longest first
  std::string untimed;        // a command behind `unknown`

  // Gives up the claim that the remainder was spent in the driver.
  void leave_unexplained(std::string culprit);
};

// A stretch in which the device ran a command of one kind.
struct Stretch {
  HostTime start = 0;
  HostTime end = 0;
  std::uint32_t kind = 0;

  // Kinds for what else a call can wait for.
  static constexpr std::uint32_t kUserEvent = ~0U;
  static constexpr std::uint32_t kForgotten = ~0U - 1;
};

// Splits the call from `entered` to `returned`, given the earlier work that held it up. `own` is
// the command that the call enqueued, if any.
CallSplit split_call(HostTime entered, HostTime returned, std::vector<Stretch>& earlier,
                     const CommandRow* own, const CommandKinds& kinds);

}  // namespace clwitness
