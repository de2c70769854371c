#include "tools/durations/rules/rules.h"

#include "tools/durations/pages.h"

namespace clwitness {

std::span<const RulePage* const> duration_rule_pages() {
  using namespace durations;
  static constexpr const RulePage* kPages[] = {
      &kDurationCollapsed, &kQueryWithoutProfiling, &kQueryBeforeComplete,   &kQueryUserEvent,
      &kLastEventOnly,     &kTimedFromQueued,       &kDiscreditedCounterRead};
  return kPages;
}

std::vector<std::unique_ptr<durations::MistakeRule>> durations::make_mistake_rules() {
  std::vector<std::unique_ptr<MistakeRule>> rules;
  for (const auto make : {make_query_without_profiling, make_query_before_complete,
                          make_query_user_event, make_last_event_only, make_timed_from_queued}) {
    rules.push_back(make());
  }
  return rules;
}

}  // namespace clwitness
