#pragma once

#include <span>

#include "tools/findings/rule_page.h"

namespace clwitness {

// Of every rule, the gravest first.
std::span<const RulePage* const> rule_pages();

// An unknown id is an InputError.
const RulePage& rule_page(std::string_view id);

}  // namespace clwitness
