#pragma once

#include <optional>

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

struct MeasureRequest {
  std::string file;
  live::LiveDevice device;  // with its handshake
  Sizes local;
  Output worst_to_time = Output::kDiffers;
};

// In a process of its own. `planned` is added to the runner's timeout.
live::JobResult<Measurement> measure(live::Runner& runner, const MeasureRequest& request,
                                     live::Nanoseconds planned);

}  // namespace clwitness::bench
