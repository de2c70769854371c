#pragma once

#include <string>

#include "tools/live/reproducer/c_source.h"

namespace clwitness::live {

// Where the reproducer was made. Neither holds a path or the host's name.
struct Setting {
  std::string system;
  std::string loader;
};

Setting current_setting();

// Markdown for a driver's bug tracker. `found` is the finding from before the shrinking, in a run
// of `commands` commands.
std::string bug_report(const Case& fault, const Finding& found, std::uint64_t commands,
                       const Setting& setting);

}  // namespace clwitness::live
