#include "tools/verdict/known_faults.h"

#include <algorithm>

namespace clwitness {
namespace {

template <typename Item>
std::vector<std::optional<Item>> each_or_any(const std::vector<Item>& items) {
  if (items.empty()) return {std::nullopt};
  return {items.begin(), items.end()};
}

bool includes(const KnownFault& wide, const KnownFault& narrow) {
  return wide.rule == narrow.rule && wide.level >= narrow.level &&
         (!wide.type || wide.type == narrow.type) &&
         (!wide.counter || wide.counter == narrow.counter) &&
         (!wide.device || wide.device == narrow.device);
}

}  // namespace

KnownFaults faults_of(const Finding& finding, const DeviceVerdict& device) {
  KnownFaults faults;
  for (const std::optional<CommandType> type : each_or_any(finding.command_types)) {
    KnownFaults of_type;
    for (const std::optional<Counter> counter : each_or_any(finding.counters)) {
      of_type.push_back({finding.rule, type, counter, device.device.name, finding.level});
    }
    // The finding lists the counters of all its types together. The trust table tells them apart.
    const auto row = type ? device.trust.find(*type) : device.trust.end();
    const auto is_spared = [&](const KnownFault& fault) {
      return row != device.trust.end() && fault.counter && row->second[*fault.counter].wrong == 0;
    };
    if (!std::ranges::all_of(of_type, is_spared)) std::erase_if(of_type, is_spared);
    faults.insert(faults.end(), of_type.begin(), of_type.end());
  }
  return faults;
}

bool is_known_fault(const Finding& finding, const DeviceVerdict& device, const KnownFaults& known) {
  return std::ranges::all_of(faults_of(finding, device), [&](const KnownFault& fault) {
    return std::ranges::any_of(known,
                               [&](const KnownFault& wide) { return includes(wide, fault); });
  });
}

}  // namespace clwitness
