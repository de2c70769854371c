#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/diff/diff.h"

namespace clwitness {

std::string diff_text(const RunDiff& diff, const Palette& paint);

std::string diff_json(const RunDiff& diff);

// Parts of the text.
std::string totals_text(const RunDiff& diff, const Palette& paint);
std::string times_text(const RunDiff& diff, std::size_t device, const Palette& paint);

// What the runs can show of the noise between runs.
std::string noise_sentence(const RunDiff& diff);

}  // namespace clwitness
