#pragma once

#include "tools/calibration/trials.h"
#include "tools/live/runner.h"

namespace clwitness::live {

// Times kernels, and those of `types` that are known transfers. A crash or a hang loses only the
// trials after it, so the answer lacks the device only if its driver failed at once.
JobResult<v1::Trials> time_known_work(Runner& runner, const LiveDevice& device,
                                      const std::set<CommandType>& types, bool out_of_order);

bool is_known_transfer(CommandType type);

}  // namespace clwitness::live
