#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

// "-" when it is unknown.
std::string total_text(std::optional<std::int64_t> total);

// The kernel's short name, or else the command type's. Printable.
std::string row_label(const DurationRow& row);

// "right to within 2%", or why not: "the true time may be up to 2.1 times as long".
std::string confirmation_text(const Confirmation& confirmation);

// Why the row has its state, in a few words.
std::string state_reason(const DurationRow& row);

// One device's rows, longest first. Empty when it has none.
std::string durations_table(const RunVerdict& run, std::size_t device, const Palette& paint);

}  // namespace clwitness
