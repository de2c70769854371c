#pragma once

#include "tools/check/selection.h"
#include "tools/cli/subcommand.h"

namespace clwitness::cli {

// Declares --region, --from and --to, which fill in `selection`.
void add_selection_options(CLI::App& app, Selection& selection);

}  // namespace clwitness::cli
