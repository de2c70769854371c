#pragma once

#include "tools/bench/local_sizes.h"
#include "tools/bench/outputs.h"
#include "tools/live/runner.h"

namespace clwitness::bench {

// One capture on one device at one local size. Times are in nanoseconds.
struct Measurement {
  double launch = 0;           // the cost of one more, by the host's clock
  double error = 0;            // of that, either way
  double typical = 0;          // the same cost by the median batches, and not the quickest
  double drift = 1;            // the last batch's time over the first's, along the trend
  std::vector<double> driver;  // END - START, if the driver gave it
  bool gated = false;          // by a kernel, so that submitting launches is not timed
  Output output = Output::kSame;
  // The largest work-group that the kernel allows; 0 if its source fixes the size.
  std::uint64_t most_items = 0;
};

// In a process of its own. `planned` is added to the runner's timeout. The device's handshake must
// be known. A launch whose output is worse than `worst_to_time` is not timed.
live::JobResult<Measurement> measure(live::Runner& runner, const live::LiveDevice& device,
                                     live::Nanoseconds planned, const std::string& file,
                                     const Sizes& local, Output worst_to_time);

}  // namespace clwitness::bench
