#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "tools/report/analyser.h"
#include "tools/report/processes.h"

namespace clwitness {

// Device indices refer to verdict.devices.
struct Report {
  RunVerdict verdict;
  Selection selection;
  Analysis analysis;
  Processes processes;
  // Of one process, since the clocks of different files are never compared.
  std::optional<Timeline> timeline;
};

struct ReportRequest {
  Selection selection;
  bool with_timeline = false;
  // Is shown each file's own analysis, and the index in the report of each of its devices.
  std::function<void(const TraceInfo&, const Analysis&, const std::vector<std::size_t>&)> on_file;
};

// Works on the files in parallel, showing progress on a terminal.
Report make_report(const std::vector<std::filesystem::path>& files, const ReportRequest& request);

}  // namespace clwitness
