#include "tools/report/first_launches.h"

#include <algorithm>
#include <utility>

namespace clwitness {

void merge_first_launches(FirstLaunches& run, const FirstLaunches& file,
                          const std::vector<std::size_t>& devices) {
  for (const auto& [kind, costs] : file) {
    LaunchCosts& sum = entry_of(run, {devices.at(kind.device), kind.type, kind.name});
    sum.first.merge(costs.first);
    sum.later.merge(costs.later);
  }
}

bool FirstLaunchesBuilder::add(const CommandRow& row, HostTime ready) {
  if (row.kind >= entries_.size()) entries_.resize(row.kind + 1);
  Entry& entry = entries_[row.kind];
  const bool first = !std::exchange(entry.launched, true);
  if (!row.has_call()) return first;
  const Command& command = row.command;
  // Without counters, only a cost paid inside the call can be seen.
  const std::int64_t cost = row.placed() ? row.start() - std::max(command.entered, ready)
                                         : command.returned - command.entered;
  (first ? entry.costs.first : entry.costs.later).add(std::max<std::int64_t>(cost, 0));
  return first;
}

FirstLaunches FirstLaunchesBuilder::result(const CommandKinds& kinds) const {
  FirstLaunches launches;
  for (std::uint32_t kind = 0; kind < entries_.size(); ++kind) {
    const LaunchCosts& costs = entries_[kind].costs;
    if (!costs.first.empty()) launches.emplace(kinds[kind], costs);
  }
  return launches;
}

}  // namespace clwitness
