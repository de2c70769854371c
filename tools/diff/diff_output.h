#pragma once

#include <string>

#include "tools/diff/diff.h"
#include "tools/render/document.h"

namespace clwitness {

// For readers. The JSON has a shape of its own, with an object for each side.
Document diff_document(const RunDiff& diff);
std::string diff_json(const RunDiff& diff);

// The answer, in a sentence.
std::string diff_summary(const RunDiff& diff);

// What the intervals rest on.
std::string noise_sentence(const RunDiff& diff);

// What else differs in a kind, or for the wall time between the sides: "local size 64 -> 128".
std::vector<std::string> differences(const TimeChange& row, const RunDiff& diff);

// A sentence for each gated row that is slower in B.
std::vector<std::string> slowdowns(const RunDiff& diff);

// "4.2%", or from a half on "2.13 times".
std::string times_text(double ratio);

std::optional<Ratio> shown_ratio(const std::optional<RatioEstimate>& estimate);

}  // namespace clwitness
