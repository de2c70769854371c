#pragma once

#include <map>
#include <set>

#include "tools/live/driver/live_device.h"
#include "tools/os/system.h"

// Makes a reproducer from a C file of assets/. The reproducer holds only what it needs, so the
// file's conditions and its own includes are settled here:
//
//   #if A || B, #elif, #else   True if one of the names is defined. USES_x is, if x occurs in what
//                              remains; so are _WIN32 and __APPLE__, on those systems.
//   #include "NAME"            common.c, or generated text.
namespace clwitness::live {

// Every file of a reproducer carries this, so that only such files are ever replaced.
inline constexpr std::string_view kSignature = "Written by clwitness";

inline const std::string_view kLinkFlags =
    os::kSystem == os::System::kMacos ? "-framework OpenCL" : "-lOpenCL";
// The one that now() reads.
inline const std::string_view kCClock =
    os::kSystem == os::System::kWindows ? "QueryPerformanceCounter" : "CLOCK_MONOTONIC_RAW";

struct CFilling {
  std::string purpose;    // completes "Written by clwitness to ..."
  std::string file_name;  // without its directory
  LiveDevice device;      // the one to prefer
  std::set<std::string> defined;
  std::map<std::string, std::string> included;
};

std::string c_program(std::string_view c_template, CFilling filling);

// What makes a reproducer run on this device, quoted for a shell, each after a space.
std::string device_arguments(const LiveDevice& device);

}  // namespace clwitness::live
