#pragma once

#include "tools/live/driver/live_device.h"
#include "tools/live/reproducer/c_text.h"

// Makes a reproducer and its report from files of assets/, in which $NAME stands for a value. The
// reproducer holds only what it needs, so a C file's conditions and own includes are settled here:
//
//   #if A || B, #elif, #else   True if one of the names is defined. USES_x is, if x occurs in what
//                              remains; so are _WIN32 and __APPLE__, on those systems.
//   #include "NAME"            common.c, or a value that is whole lines.
namespace clwitness::live {

// Every file of a reproducer carries this, so that only such files are ever replaced.
inline constexpr std::string_view kSignature = "Written by clwitness";

struct CFilling {
  std::string purpose;    // completes "Written by clwitness to ..."
  std::string file_name;  // without its directory
  LiveDevice device;      // the one to prefer
  std::set<std::string> defined;
  Values values;
};

std::string c_program(std::string_view c_template, CFilling filling);

// Markdown for a vendor, on the C file of that name. It holds no path, and not the host's name.
std::string vendor_report(std::string_view layout, const std::string& file_name, Values values);

// A code span that is safe inside a table, whatever a driver calls itself.
std::string markdown_code(std::string_view text);

// What makes a reproducer run on this device, quoted for a shell, each after a space.
std::string device_arguments(const LiveDevice& device);

}  // namespace clwitness::live
