#pragma once

#include "tools/live/departures.h"
#include "tools/live/plan.h"
#include "tools/verdict/verdict.h"

namespace clwitness::live {

struct Recording {
  Plan plan;  // not yet repaired
  Departures departures;
};

// What the program behind a checked trace did on one of its devices. Of a trace that is too long
// for `time_limit` or for memory, it takes the stretch around the gravest finding, or the start.
Recording plan_from_trace(const FileVerdict& file, std::size_t device, Nanoseconds time_limit);

}  // namespace clwitness::live
