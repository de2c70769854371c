#include "tools/rules/precedence.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/error.h"
#include "tools/durations/pages.h"

namespace clwitness {

// Each is defined in the file of its name.
extern const RuleEntry kCounterUnavailable, kCounterPlaceholder, kCounterStale, kClockRate,
    kClockStep, kClockStopsWhenIdle, kCounterOrder, kOutsideHostWindow, kDependencyOrder,
    kDurationTooShort, kTimerTimebase, kWaitBilledAsWork, kMarkersTooClose, kResolutionUntrue;

std::span<const Precedence> precedence_table() {
  using enum Explanation::When;
  static const Precedence table[] = {
      {&kCounterUnavailable},
      // A driver that never stamped an event leaves in it whatever was there.
      {&kCounterPlaceholder,
       {{&kCounterStale, kSameCommands},
        {&kCounterOrder, kSameCommands},
        {&kOutsideHostWindow, kSameCommands},
        {&kDependencyOrder, kSameCounters}}},
      // Counters from before the trace, or from long ago, are not recognised as copies.
      {&kCounterStale,
       {{&kCounterOrder, kSameCounters},
        {&kOutsideHostWindow, kSameCounters},
        {&kDependencyOrder, kSameCounters},
        {&kMarkersTooClose, kSameCounters}}},
      {&kClockRate, {{&kTimerTimebase, kAlways}}},
      {&kClockStep,
       {{&kCounterOrder, kSameShift},
        {&kOutsideHostWindow, kSameShift},
        {&kDependencyOrder, kSameShift},
        {&kTimerTimebase, kAlways}}},
      {&kClockStopsWhenIdle,
       {{&kCounterOrder, kNoDuration},
        {&kOutsideHostWindow, kNoDuration},
        {&kDependencyOrder, kHeldByTheHost},
        {&kTimerTimebase, kAlways}}},
      {&kCounterOrder,
       {{&kOutsideHostWindow, kSameShift},
        {&kDependencyOrder, kSameCounters},
        {&kMarkersTooClose, kSameCounters}}},
      {&kOutsideHostWindow,
       {{&kDependencyOrder, kSameCounters},
        {&kWaitBilledAsWork, kSameCounters},
        {&kMarkersTooClose, kSameCounters}}},
      {&kDependencyOrder, {{&kMarkersTooClose, kSameCounters}}},
      {&kDurationTooShort},
      {&kTimerTimebase},
      {&kWaitBilledAsWork},
      {&kMarkersTooClose},
      {&kResolutionUntrue},
  };
  return table;
}

std::span<const RulePage* const> rule_pages() {
  static const std::vector<const RulePage*> pages = [] {
    std::vector<const RulePage*> all;
    for (const Precedence& row : precedence_table()) all.push_back(&row.rule->page);
    std::ranges::copy(duration_rule_pages(), std::back_inserter(all));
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
