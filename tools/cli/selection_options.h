#pragma once

#include "tools/check/selection.h"
#include "tools/cli/subcommand.h"

namespace clwitness::cli {

// Seconds, or a number with a unit, such as 300ms.
HostTime parse_time(const std::string& option, const std::string& text);
void add_time_option(CLI::App& app, const char* name, HostTime& time, const char* help);

// Declares --region, --from and --to, which fill in `selection`.
void add_selection_options(CLI::App& app, Selection& selection);

}  // namespace clwitness::cli
