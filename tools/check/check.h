#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tools/base/progress.h"
#include "tools/durations/durations.h"
#include "tools/verdict/known_faults.h"

namespace clwitness {

// Takes one pass when the timing is sound, and three when blame has to be placed.
FileVerdict check_trace(const TraceSource& source);

// `progress` should expect the file's size; further passes extend it.
FileVerdict check_file(const std::filesystem::path& file, Progress* progress = nullptr);

// Checks the files in parallel, showing progress on a terminal, and merges the verdicts.
RunVerdict check_files(const std::vector<std::filesystem::path>& files,
                       const KnownFaults& known = {});

}  // namespace clwitness
