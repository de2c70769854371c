#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

// "Runs within -3 to +2 ppm of the host's clock. Reads CLOCK_MONOTONIC_RAW. ..."
std::string clock_text(const ClockDescription& clock);

std::string trust_text(const TrustTable& trust, std::size_t indent, const Palette& paint);

}  // namespace clwitness
