#pragma once

#include <string>

#include "tools/live/driver/live_device.h"
#include "tools/live/driver/synthetic_kernels.h"
#include "tools/live/reproducer/shrink.h"

namespace clwitness::live {

// A shrunk fault and where it was seen. Nothing in it comes from a traced program but numbers.
struct ShrunkFault {
  Shrunk shrunk;
  LiveDevice device;
  Speed speed;
  std::string file_name;  // of the C file, without its directory

  const Finding& finding() const { return shrunk.sighting.finding; }
  // How often the reproducer repeats the plan.
  std::uint64_t rounds() const;
};

// The finding must be one against the driver.
std::string c_source(const ShrunkFault& fault);

}  // namespace clwitness::live
