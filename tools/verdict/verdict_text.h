#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

enum class Detail : std::uint8_t {
  kBrief,  // devices, verdict and findings
  kFull,   // also each device's clock and trust table
};

std::string reading_text(const Reading& reading);

std::string verdict_text(const RunVerdict& run, Detail detail, const Palette& paint);

}  // namespace clwitness
