#pragma once

#include "tools/clock/stamp.h"
#include "tools/durations/series.h"
#include "tools/rules/rule_page.h"

namespace clwitness::durations {

// A finding of that rule, which covers no command yet.
Finding finding_of(const RulePage& page);

// Counts that many more commands of the row.
void cover(Finding& finding, const Row& row, CounterMask counters, std::uint64_t count);

void list_command(Finding& finding, CommandId id);

// "3 commands (BARRIER and MARKER)".
std::string covered_text(const Finding& finding);

std::string time_text(std::int64_t nanoseconds);

}  // namespace clwitness::durations
