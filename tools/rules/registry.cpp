#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "tools/base/error.h"
#include "tools/durations/pages.h"
#include "tools/rules/rule.h"

namespace clwitness {

// Each is defined in the file of its name. Stages must not go backwards.
#define CLWITNESS_RULES(RULE) \
  RULE(kCounterUnavailable)   \
  RULE(kCounterPlaceholder)   \
  RULE(kCounterStale)         \
  RULE(kClockRate)            \
  RULE(kClockStep)            \
  RULE(kClockStopsWhenIdle)   \
  RULE(kCounterOrder)         \
  RULE(kOutsideHostWindow)    \
  RULE(kTimerTimebase)        \
  RULE(kWaitBilledAsWork)     \
  RULE(kDependencyOrder)      \
  RULE(kResolutionUntrue)

#define CLWITNESS_DECLARE(entry) extern const RuleEntry entry;
CLWITNESS_RULES(CLWITNESS_DECLARE)

std::span<const RuleEntry* const> rule_registry() {
#define CLWITNESS_ADDRESS(entry) &(entry),
  static constexpr const RuleEntry* kEntries[] = {CLWITNESS_RULES(CLWITNESS_ADDRESS)};
  return kEntries;
}

std::span<const RulePage* const> rule_pages() {
  static const std::vector<const RulePage*> pages = [] {
    std::vector<const RulePage*> all;
    for (const RuleEntry* entry : rule_registry()) all.push_back(&entry->page);
    std::ranges::copy(duration_rule_pages(), std::back_inserter(all));
    return all;
  }();
  return pages;
}

const RulePage& rule_page(std::string_view id) {
  const auto pages = rule_pages();
  const auto found = std::ranges::find(pages, id, &RulePage::id);
  if (found != pages.end()) return **found;
  throw InputError(fmt::format("no rule is named '{}' (clwitness explain lists them)", id));
}

}  // namespace clwitness
