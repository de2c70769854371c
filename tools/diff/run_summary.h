#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "tools/report/report.h"

namespace clwitness {

enum RunTotal : std::uint8_t { kWallTotal, kBusyTotal, kBlockedTotal, kBuildTotal, kRunTotals };

// One total of a run, over the repeats of that run.
struct RepeatedTotal {
  enum class Basis : std::uint8_t { kMeasured, kEstimated, kHostBound, kUnknown };

  double mean = 0;
  double least = 0;
  double most = 0;
  Basis basis = Basis::kMeasured;
};

// The medians of one kernel in each process.
struct ProcessMedians {
  Distribution believed;
  Distribution windows;
};

// One side of a comparison. Processes of the same program and rank count as repeats of one run.
struct RunSummary {
  std::string path;
  RunVerdict verdict;
  CommandTable commands;
  std::uint64_t runs = 1;
  std::array<RepeatedTotal, kRunTotals> totals;
  // By kind, and by variant or for all of them.
  std::map<std::pair<CommandKind, std::optional<Variant>>, ProcessMedians> medians;

  double per_run(double sum) const { return sum / static_cast<double>(runs); }
};

// `path` is a trace file or a directory of them.
RunSummary summarise_run(const std::string& path, const Selection& selection);

}  // namespace clwitness
