#pragma once

#include <string>

#include "tools/live/reproducer/c_source.h"

namespace clwitness::live {

// Markdown for a driver's bug tracker. It holds no path, and not the host's name. `first` is the
// fault as it showed before the shrinking, in a run of `commands` commands.
std::string bug_report(const ShrunkFault& fault, const Sighting& first, std::uint64_t commands);

// A code span that is safe inside a table, whatever a driver calls itself.
std::string markdown_code(std::string_view text);

}  // namespace clwitness::live
