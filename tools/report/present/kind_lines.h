#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/render/document.h"
#include "tools/report/report.h"

// The lines of the tables of kernels and of transfers.
namespace clwitness {

// The commands of one kind, or of one variant of it, whose durations are known in one way.
struct KindLine {
  enum class Basis : std::uint8_t {
    kMeasured,
    kUnrefuted,  // the driver got others of the same type wrong
    kCorrected,
    kIsolated,
    kHostBound,
    kUnknown,
  };

  const CommandKind* kind = nullptr;
  const Variant* variant = nullptr;  // null for all of the kind
  Basis basis = Basis::kUnknown;
  std::uint64_t count = 0;  // with those that were sampled out or never finished
  Durations durations;
  double total = 0;
  bool estimated = false;  // the total was scaled up from a sample
  std::string rule;
  std::optional<double> error;          // of a total that the host timed
  const DurationRow* judged = nullptr;  // what the driver's own durations are worth
  std::vector<KindLine> variants;

  bool believed() const { return basis < Basis::kHostBound; }
};

// They refer to the report.
std::vector<KindLine> kind_lines(const Report& report);

// `whole` is the time that shares are taken of.
ReportRow line_row(const Report& report, const KindLine& line, double whole);

}  // namespace clwitness
