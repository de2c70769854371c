#include "tools/check/rule_pages.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/error.h"
#include "tools/mistakes/mistakes.h"
#include "tools/rules/duration_collapsed.h"
#include "tools/rules/precedence.h"

namespace clwitness {

std::span<const RulePage* const> rule_pages() {
  static const std::vector<const RulePage*> pages = [] {
    std::vector<const RulePage*> all;
    for (const Precedence& row : precedence_table()) all.push_back(&row.rule->page);
    all.push_back(&kDurationCollapsed);
    for (const Mistake* mistake : kMistakes) all.push_back(&mistake->page);
    std::ranges::stable_sort(all, std::greater(), &RulePage::level);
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
