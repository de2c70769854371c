#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/base/progress.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

FileVerdict check_file(const std::filesystem::path& file, Progress* progress = nullptr);

// Checks the files in parallel, showing progress on a terminal, and merges the verdicts.
RunVerdict check_files(const std::vector<std::filesystem::path>& files,
                       const std::vector<std::string>& ignored_rules = {});

}  // namespace clwitness
