#pragma once

#include <string>

#include "tools/live/driver/live_device.h"
#include "tools/live/driver/synthetic_kernels.h"
#include "tools/live/reproducer/shrink.h"
#include "tools/os/system.h"

namespace clwitness::live {

// A shrunk fault and where it was seen. Nothing in it comes from a traced program but numbers.
struct ShrunkFault {
  Shrunk shrunk;
  LiveDevice device;
  Speed speed;
  std::string file_name;  // of the C file, without its directory
  os::System system = os::kSystem;

  const Finding& finding() const { return shrunk.sighting.finding; }
  // How often the reproducer repeats the plan.
  std::uint64_t rounds() const;
  // The arguments that make the reproducer run on this device.
  std::vector<std::string> device_words() const;
};

// Both files carry this, so that only they are ever replaced.
inline constexpr std::string_view kSignature = "Written by clwitness";

// The finding must be one against the driver.
std::string c_source(const ShrunkFault& fault);

}  // namespace clwitness::live
