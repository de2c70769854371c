#pragma once

#include <CLI/CLI.hpp>

#include "tools/launch/environment.h"

namespace clwitness::cli {

// The options of `run` that stand for a variable of the library. `settings` must outlive `app`.
void add_library_options(CLI::App& app, EnvironmentChanges& settings);

}  // namespace clwitness::cli
