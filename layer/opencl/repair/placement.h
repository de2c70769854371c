#pragma once

#include <span>

#include "layer/opencl/repair/command.h"

// Works out the counters that the program gets. They are on the host's clock, and whatever the
// driver said, each lies between the command's enqueue call and the moment that it was known to be
// over, in order, and after the END of all that it waited for.
namespace clwitness::layer::repair {

// One reading of the driver's clock, and the host time that it is taken for. It is moved only when
// it must be, so that the gaps between commands stay as the driver told them.
struct Anchor {
  std::uint64_t reading = 0;
  HostTime time = 0;
};

struct DriverClock {
  double factor = 1;
  HostTime tick = 1;  // as advertised
  // The host's clock has contradicted the counters, as the profile would have them read.
  bool refuted = false;
  bool refutation_told = false;
  // The latest QUEUED of Method::kCounters, and the enqueue call in which it lay.
  std::uint64_t last_queued = 0;
  HostTime last_entered = 0;
  HostTime last_returned = 0;
  Anchor by_queued;  // for Method::kCounters
  Anchor by_start;   // for Method::kDuration, which has no use for QUEUED
};

struct FinishedCommand {
  Command* command;
  DriverClock* clock;
  std::optional<CounterValues> driver_counters;  // if its method uses them, and the driver had them
};

// Sets each command's `counters`. They are in the order of their ids, and what one waited for is
// either among them or has its counters already.
void place(std::span<const FinishedCommand> finished);

}  // namespace clwitness::layer::repair
