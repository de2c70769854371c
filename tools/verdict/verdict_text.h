#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

enum class Detail : std::uint8_t {
  kBrief,  // devices, verdict and findings; only a few lines when the verdict is clean
  kFull,   // also each device's clock, durations and trust table
};

std::string reading_text(const Reading& reading);

// The sentences on the program's own numbers, which lead every output.
std::string program_text(const RunVerdict& run, const Palette& paint);

// The verdict on the driver alone.
std::string driver_text(const RunVerdict& run, Detail detail, const Palette& paint);

// Both.
std::string verdict_text(const RunVerdict& run, Detail detail, const Palette& paint);

}  // namespace clwitness
