#include "tools/rules/rule.h"

namespace clwitness {

Evidence::Group& Rule::blame(CheckedCommand& checked, Evidence::Symptom symptom) {
  symptom.blamed_before = checked.blamed_by;
  if (!checked.blamed_by) checked.blamed_by = rank_;
  Evidence::Group& group = evidence.add(checked.times.id, *checked.times.kind, symptom);
  checked.times.usable &= ~symptom.counters;
  if (symptom.effect == Effect::kShifted) {
    checked.shift = &group;
    checked.times.usable &= ~kExecutionCounters;
  }
  return group;
}

Evidence::Group& Rule::blame_misplaced(CheckedCommand& checked, Evidence::Symptom symptom,
                                       bool shift_explains, std::int64_t size) {
  if (shift_explains && (symptom.counters & kDurationCounters) != 0) {
    symptom.effect = Effect::kShifted;
    symptom.assumed = true;
    checked.shift_size = size;
  }
  return blame(checked, symptom);
}

bool shift_explains(const TimedCommand& timed, const Stamp& earliest) {
  const ClockModel& clock = timed.clock.model;
  const CommandTimes& times = timed.times;
  if (!clock.duration_fits(times)) return false;
  // END is out of place as well, so START is not wrong alone.
  if (device_gap(times.values[kEnd], earliest.value) > 0) return true;
  Stamp end = times.stamp(kEnd);
  end.value = earliest.value + times.duration();
  return end.bounded() && !clock.drifting(drift::kTypical).overrun(times.first(), end);
}

void narrow_remedy(Finding& finding) {
  const auto is_sync = [](CommandType type) { return class_of(type) == CommandClass::kSync; };
  const std::string unaffected = "Keep using END - START: it is not affected. Do not ";
  if (finding.affects_durations) {
    if (!std::ranges::all_of(finding.command_types, is_sync)) return;
    finding.remedy =
        "Time the kernel's or the transfer's own event, not markers or barriers around it.";
  } else if (std::ranges::count(finding.covers, Effect::kShifted, &Coverage::effect) > 0) {
    finding.remedy = unaffected + "subtract any other counter from START or END of these commands.";
  } else {
    finding.remedy =
        unaffected + "compute latencies from " + counters_text(finding) + " of these commands.";
  }
}

}  // namespace clwitness
