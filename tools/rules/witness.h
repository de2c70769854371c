#pragma once

#include <string_view>

#include "tools/clock/clock_model.h"
#include "tools/verdict/finding.h"

namespace clwitness {

WitnessStamp witness_stamp(const Stamp& stamp);

// "END of command 12", or "the device's timer".
std::string stamp_text(const Stamp& stamp);

// "1,234,567 ns (1.23 ms)": exact, so that it can be checked, and readable.
std::string exact_duration_text(std::int64_t nanoseconds);

// A span by the driver against what the host allows for it.
Witness span_witness(const Conflict& conflict, const ClockModel& clock);

// `later` reads less than `earlier`. `reason` completes "..., although ".
Witness order_witness(const Stamp& earlier, const Stamp& later, std::string_view reason);

}  // namespace clwitness
