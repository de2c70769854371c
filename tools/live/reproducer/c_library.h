#pragma once

#include <string>
#include <string_view>

#include "tools/os/system.h"

// The fixed parts of a reproducer.
namespace clwitness::live {

// What differs between systems.
struct CSystem {
  std::string_view link_flags;
  std::string_view clock;     // the one that now() reads
  std::string_view includes;  // {header} is the OpenCL header's name
  std::string_view sleep;     // provides usleep()
  std::string_view now;
};

const CSystem& c_system(os::System system);

// The definitions of the functions that `code` calls, directly or not.
std::string c_functions_for(std::string_view code);

}  // namespace clwitness::live
