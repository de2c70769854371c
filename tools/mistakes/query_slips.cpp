#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/findings/device_text.h"
#include "tools/mistakes/mistakes.h"
#include "tools/model/error_name.h"

namespace clwitness {
namespace {

Witness slip_witness(const Readings& readings, const ProfilingQuery& query,
                     const CommandReading& reading) {
  WitnessStamp stamp = readings.stamp(reading, query.counter);
  stamp.reading = query.answer;
  stamp.earliest = query.entered;
  stamp.latest = query.returned;
  const std::string answer = query.answer.state == Reading::State::kFailed
                                 ? error_name(query.answer.error)
                                 : "a value that it cannot count on";
  std::string argument = fmt::format("It asked for {} of command {}, and got {}.",
                                     counter_name(query.counter), reading.id, answer);
  if (reading.timing.has_duration()) {
    argument += fmt::format(" The command took {}.", duration_text(reading.timing.duration));
  }
  return {argument, {stamp}};
}

}  // namespace

std::vector<Finding> find_slips(const Readings& readings, QuerySlip slip, const RulePage& page,
                                std::string_view circumstance) {
  std::map<std::size_t, Finding> by_device;
  Column<bool> counted;
  for (std::uint64_t index = 0; index < readings.table().queries.size; ++index) {
    const ProfilingQuery query = readings.table().query(index);
    if (readings.slip_of(query) != slip) continue;
    const CommandReading reading = readings.of(query.event->id);
    Finding& finding = by_device.try_emplace(reading.kind().device, finding_of(page)).first->second;
    if (finding.count == 0) finding.witness = slip_witness(readings, query, reading);
    count_command(finding, reading.kind(), reading.id, bit(query.counter));
    finding.count -= counted[reading.id] ? 1 : 0;
    counted.set(reading.id, true);
    finding.spoils_readings |= has(reading.failed, query.counter);
  }
  std::vector<Finding> findings;
  for (auto& [device, finding] : by_device) {
    finding.message = fmt::format("The program queried the counters of {} {}.",
                                  commands_text(finding), circumstance);
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clwitness
