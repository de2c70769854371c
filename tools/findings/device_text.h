#pragma once

#include <string>

#include "tools/findings/device_verdict.h"

namespace clwitness {

// "BARRIER and MARKER".
std::string types_text(std::span<const CommandType> types);

// "START and END", or "every counter".
std::string counters_text(CounterMask counters);
std::string counters_text(const Finding& finding);

// "3 commands (BARRIER and MARKER)".
std::string commands_text(const Finding& finding);

// "Drifts by -3 to +2 ppm against the host's. Reads CLOCK_MONOTONIC_RAW. ..."
std::string clock_text(const ClockDescription& clock);
// The same, led by what the clock stamps.
std::string other_clock_text(const ClockDescription& clock);

}  // namespace clwitness
