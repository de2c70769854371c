#pragma once

#include <CLI/CLI.hpp>

#include "tools/os/environment.h"

namespace clwitness::cli {

// The options of `run` that stand for a variable of the library. `settings` must outlive `app`.
void add_library_options(CLI::App& app, os::EnvironmentChanges& settings);

}  // namespace clwitness::cli
