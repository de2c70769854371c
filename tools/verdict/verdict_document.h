#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/render/document.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

enum class Detail : std::uint8_t {
  kBrief,  // devices, verdict and findings; only a few lines when the verdict is clean
  kFull,   // also each device's clock, durations and trust table
};

std::string reading_text(const Reading& reading);

Tone tone_of(Verdict verdict);

// The answer on the program's own numbers, then the verdict on the driver.
Document verdict_document(const RunVerdict& run, Detail detail);
std::string verdict_text(const RunVerdict& run, Detail detail, const Palette& paint);

// The verdict on the driver alone.
std::string driver_text(const RunVerdict& run, Detail detail, const Palette& paint);

}  // namespace clwitness
