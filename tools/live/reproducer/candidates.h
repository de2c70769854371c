#pragma once

#include <vector>

#include "tools/live/plan/plan.h"
#include "tools/live/reproducer/variants.h"

// Smaller and plainer plans for the shrinker to try.
namespace clwitness::live {

// Parts of the plan around the witness of a finding from its own run, smallest first. Runnable.
std::vector<Plan> guesses_from(const Plan& plan, const Finding& finding);

// The same, with an example of each form of command that the variants may need.
std::vector<Plan> guesses_for_variants(const Plan& plan, const Finding& finding,
                                       const Variants& variants);

// Runnable.
Plan without_actions(Plan plan, std::size_t first, std::size_t count);

using Simplification = void (*)(Plan& plan);

std::vector<Simplification> simplifications(bool keep_work);

}  // namespace clwitness::live
