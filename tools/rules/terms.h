#pragma once

#include "tools/clock/clock_model.h"

// Spells out what a detector saw as a contradiction with every term.
namespace clwitness {

inline WitnessStamp witness_stamp(const Stamp& stamp) {
  WitnessStamp shown{.thread = stamp.thread,
                     .counter = stamp.counter,
                     .reading = {.value = stamp.value, .state = Reading::State::kValue},
                     .earliest = stamp.earliest,
                     .latest = stamp.latest};
  if (stamp.kind != nullptr) {
    shown.command = stamp.command;
    shown.type = stamp.kind->type;
    shown.name = stamp.kind->name;
  }
  return shown;
}

// As an OutsideWindow or a FixedValue.
template <typename Kind = OutsideWindow>
Kind terms_of(const Conflict& conflict, const ClockModel& clock) {
  return {witness_stamp(conflict.first), witness_stamp(conflict.second),
          clock.tolerance(conflict.first, conflict.second)};
}

inline WrongOrder wrong_order(const Stamp& earlier, const Stamp& later, WrongOrder::Reason reason,
                              const ClockModel& clock) {
  return {witness_stamp(earlier), witness_stamp(later), reason, clock.tolerance(earlier, later)};
}

}  // namespace clwitness
