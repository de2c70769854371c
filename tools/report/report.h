#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "tools/report/analyser.h"
#include "tools/report/processes.h"

namespace clwitness {

// Device indices refer to verdict.devices.
struct Report {
  RunVerdict verdict;
  Analysis analysis;
  Processes processes;
  // Of one process, since the clocks of different files are never compared.
  std::optional<Timeline> timeline;
};

// Works on the files in parallel, showing progress on a terminal.
Report make_report(const std::vector<std::filesystem::path>& files, bool with_timeline);

}  // namespace clwitness
