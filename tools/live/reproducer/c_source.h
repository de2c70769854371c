#pragma once

#include <string>

#include "tools/live/reproducer/shrink.h"
#include "tools/live/synthetic_kernels.h"
#include "tools/model/trace_info.h"

namespace clwitness::live {

// A shrunk fault and where it was seen. Nothing in it comes from a traced program but numbers.
struct Case {
  Shrunk shrunk;
  Device device;
  Speed speed;
  std::string file_name;  // of the C file, without its directory

  const Finding& finding() const { return shrunk.sighting.finding; }
  // How often the reproducer repeats the plan.
  std::uint64_t rounds() const;
};

// Both files carry this, so that only they are ever replaced.
inline constexpr std::string_view kSignature = "Written by clwitness";

// The finding's rule must have a judge.
std::string c_source(const Case& fault);

}  // namespace clwitness::live
