#pragma once

#include <map>
#include <string>

#include "tools/report/command_table.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

// One side of a comparison.
struct RunSummary {
  std::string path;
  RunVerdict verdict;
  CommandTable commands;
  // For each kind, the median of its believed durations in each process.
  std::map<CommandKind, Distribution> process_medians;
};

// `path` is a trace file or a directory of them.
RunSummary summarise_run(const std::string& path);

}  // namespace clwitness
