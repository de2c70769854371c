#pragma once

#include <span>

#include "tools/rules/rule_page.h"

namespace clwitness {

// The rules that DurationCheck applies.
std::span<const RulePage* const> duration_rule_pages();

}  // namespace clwitness
