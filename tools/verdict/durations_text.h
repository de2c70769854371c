#pragma once

#include <string>

#include "tools/verdict/verdict.h"

namespace clwitness {

// "-" when it is unknown.
std::string total_text(std::optional<double> total);

// The kernel's short name, or else the command type's. Printable.
std::string row_label(const DurationRow& row);

// "3%". Rounded up, since it is a bound.
std::string excess_text(double excess);

// What the host's clock says of a total of the row's commands: "within 2% of the host's clock".
std::string confirmation_text(const TotalAndWarm& total, const DurationRow& row);

// Why the row has its state, in a few words.
std::string state_reason(const DurationRow& row);

// What a test of the driver showed, in a sentence or two.
std::string calibration_text(const Calibration& known);

}  // namespace clwitness
