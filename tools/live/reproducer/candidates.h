#pragma once

#include "tools/live/reproducer/shrink.h"

// Smaller and plainer plans for the shrinker to try.
namespace clwitness::live {

// Parts of the plan around the witness of a finding from its own run, smallest first. Runnable.
// They hold an example of each form of command that the variants may need.
std::vector<Plan> guesses(const Plan& plan, const Finding& finding, const Variants& variants);

// Runnable.
Plan without_actions(Plan plan, std::size_t first, std::size_t count);

using Simplification = void (*)(Plan& plan);

std::vector<Simplification> simplifications(bool keep_work);

}  // namespace clwitness::live
