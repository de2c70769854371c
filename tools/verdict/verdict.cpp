#include "tools/verdict/verdict.h"

#include <algorithm>

namespace clwitness {

bool could_show_fault(const DeviceVerdict& device, std::span<const CommandType> types,
                      std::span<const Counter> counters) {
  if (device.verdict == Verdict::kInconclusive) return false;
  if (types.empty()) return device.verdict == Verdict::kClean;
  // A counter that is missing, or that another fault spoils, says nothing about this one.
  return std::ranges::any_of(types, [&](CommandType type) {
    const auto row = device.trust.find(type);
    return row != device.trust.end() && std::ranges::all_of(counters, [&](Counter counter) {
             return counter == kComplete || row->second[counter].state == Trust::State::kGood;
           });
  });
}

Origin origin_of(const Finding& finding, const RunVerdict& run) {
  if (finding.level == Level::kAdvice && !finding.witness.contradiction) return Origin::kProgram;
  const DeviceVerdict& judged = run.devices[finding.device];
  if (judged.device.api == Api::kOpenCl) return Origin::kDriver;
  if (!judged.beneath) return Origin::kDriverOrRuntime;
  // The runtime makes SUBMIT from the driver's timer, and passes the other counters on.
  const bool of_submit = std::ranges::count(finding.counters, kSubmit) > 0;
  const bool driver_shows_it = std::ranges::any_of(run.findings, [&](const Finding& other) {
    return other.device == *judged.beneath &&
           (other.rule == finding.rule || (of_submit && other.rule == "timer-timebase"));
  });
  return driver_shows_it ? Origin::kDriver : Origin::kRuntime;
}

}  // namespace clwitness
