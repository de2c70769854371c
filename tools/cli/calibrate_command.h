#pragma once

#include <CLI/App.hpp>
#include <filesystem>
#include <vector>

#include "tools/verdict/verdict.h"

namespace clwitness::cli {

// Calibrates the traces of a program that has just ended, if that can add to `run` and disturbs
// nobody. Returns whether it did. What stands in the way is added to `notes`.
bool calibrate_after_run(const std::vector<std::filesystem::path>& traces, const RunVerdict& run,
                         std::vector<std::string>& notes);

const CLI::Option* add_no_calibrate_option(CLI::App& app);

}  // namespace clwitness::cli
