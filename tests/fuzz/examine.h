#pragma once

#include <optional>
#include <string_view>

#include "tools/verdict/verdict.h"

namespace clwitness::fuzz {

// Aborts, which libFuzzer reports with the input, unless the promise holds.
void require(bool holds, std::string_view promise);

// Reads `trace`, and aborts if the reader breaks a promise. False when the
// trace is refused.
bool read_bytes(std::string_view trace);

// Checks `trace` and prints the verdict to nowhere. Absent when the trace is refused.
std::optional<RunVerdict> check_bytes(std::string_view trace);

}  // namespace clwitness::fuzz
