#include "tools/rules/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/findings/device_text.h"

namespace clwitness {

std::string counters_text(const Finding& finding) {
  CounterMask counters = 0;
  for (const Counter counter : finding.counters) counters |= bit(counter);
  return counters_text(counters);
}

std::string remedy_for(const Finding& finding, std::string_view general) {
  const auto is_sync = [](CommandType type) { return class_of(type) == CommandClass::kSync; };
  if (finding.affects_durations) {
    return std::string(std::ranges::all_of(finding.command_types, is_sync)
                           ? "Time the kernel's or the transfer's own event, not markers or "
                             "barriers around it."
                           : general);
  }
  if (std::ranges::count(finding.covers, Effect::kShifted, &Coverage::effect) > 0) {
    return "Keep using END - START: it is not affected. Do not subtract any other counter from "
           "START or END of these commands.";
  }
  return fmt::format(
      "Keep using END - START: it is not affected. Do not compute latencies from {} of these "
      "commands.",
      counters_text(finding));
}

}  // namespace clwitness
