#pragma once

#include <array>
#include <optional>

#include "tools/verdict/verdict.h"

namespace clwitness {

// A command's times as far as they can be believed. Never holds a discredited number.
struct Timing {
  enum class Basis : std::uint8_t {
    kUnknown,    // no duration at all
    kMeasured,   // END - START
    kCorrected,  // END - START, times the factor of a known wrong unit
    kHostBound,  // at most this long: from the enqueue call until the host knew of completion
    kIsolated,   // it ran alone: the host's time, less the cost of a launch
  };

  Basis basis = Basis::kUnknown;
  std::int64_t duration = 0;
  std::int64_t duration_error = 0;  // either way, when kIsolated
  // Each counter on the host's clock, kNoTime where it is missing or discredited. All are moved by
  // one offset, so differences between them are the driver's own. When the trace has no host times
  // at all, 0 is the device's first reading.
  std::array<HostTime, kCounterCount> at = {kNoTime, kNoTime, kNoTime, kNoTime, kNoTime};
  // The uncertainty of that offset.
  std::int64_t alignment_error = 0;
  // The gravest finding that covers this command, if any.
  const Finding* finding = nullptr;
};

// `file` is the verdict on the file that the command came from.
Timing timing_of(const Command& command, const FileVerdict& file);

}  // namespace clwitness
