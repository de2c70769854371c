#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tools/rules/rule.h"

namespace clwitness {

// Turns the evidence of a device's rules into findings, one for each cause. `rules` runs parallel
// to the precedence table. Evidence moves to the rule that explains it only if that rule's level is
// as high, so a proof never becomes a suspicion.
std::vector<Finding> attribute(std::span<const std::unique_ptr<Rule>> rules);

}  // namespace clwitness
