#include "tools/rules/precedence.h"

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

}  // namespace clwitness
