#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

// "BARRIER and MARKER".
std::string types_text(std::span<const CommandType> types);

// "START and END", or "every counter".
std::string counters_text(CounterMask counters);

// "Drifts by -3 to +2 ppm against the host's. Reads CLOCK_MONOTONIC_RAW. ..."
std::string clock_text(const ClockDescription& clock);
// The same, led by what the clock stamps.
std::string other_clock_text(const ClockDescription& clock);

std::string trust_text(const TrustTable& trust, std::size_t indent, const Palette& paint);

}  // namespace clwitness
