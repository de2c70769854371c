#pragma once

#include "tools/launch/recording.h"
#include "tools/verdict/verdict.h"

namespace clwitness::bench {

// After `run --capture`: removes the run's captures that `top` does not cover, and says what is
// left and what is missing. Empty for any other run.
std::string settle_captures(const RecordingRequest& request, const Recording& recording,
                            const RunVerdict& verdict);

}  // namespace clwitness::bench
