#pragma once

#include <set>
#include <utility>

#include "tools/verdict/verdict.h"

namespace clwitness::live {

// The forms that one fault takes: which counters are wrong on which types of command.
using Variants = std::set<std::pair<CommandType, Counter>>;

inline constexpr CommandType kAnyType = 0;

// Empty for a fault of the whole clock, which any command may show.
Variants variants_of(const Finding& finding, const FileVerdict& file);

// What a reproducer should show. A fault that hits many types is not about the type, so each of its
// counters may be shown on kAnyType.
Variants worth_showing(const Variants& variants);

bool covers(const Variants& shown, const Variants& wanted);

}  // namespace clwitness::live
