#pragma once

#include "tools/live/plan/deviations.h"
#include "tools/live/plan/plan.h"
#include "tools/verdict/verdict.h"

namespace clwitness::live {

struct TracePlan {
  Plan plan;  // not yet made runnable
  Deviations deviations;
};

// What the program behind a checked trace did on one of its devices. Of a trace that is too long
// for `time_limit` or for memory, it takes the excerpt around the gravest finding, or the start.
TracePlan plan_from_trace(const FileVerdict& file, std::size_t device, Nanoseconds time_limit);

}  // namespace clwitness::live
