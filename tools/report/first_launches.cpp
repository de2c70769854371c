#include "tools/report/first_launches.h"

#include <algorithm>

namespace clwitness {

void merge_first_launches(FirstLaunches& run, const FirstLaunches& file,
                          const std::vector<std::size_t>& devices) {
  for (const auto& [kind, costs] : file) {
    LaunchCosts& sum = entry_of(run, {devices.at(kind.device), kind.type, kind.name});
    sum.first.merge(costs.first);
    sum.later.merge(costs.later);
  }
}

bool FirstLaunchesBuilder::is_cold(const CommandRow& row) {
  const Shape& shape = row.shape();
  if (launched_.contains(std::tie(row.kind, shape.program, shape.build, shape.local_size)))
    return false;
  constexpr std::size_t kRememberedKernels = 1 << 16;
  if (launched_.size() == kRememberedKernels) launched_.erase(launched_.begin());
  launched_.emplace(row.kind, shape.program, shape.build, shape.local_size);
  return true;
}

void FirstLaunchesBuilder::add(const CommandRow& row, HostTime ready, bool cold) {
  if (!row.has_call()) return;
  if (row.kind >= costs_.size()) costs_.resize(row.kind + 1);
  const Command& command = row.command;
  // Without counters, only a cost paid inside the call can be seen.
  const std::int64_t cost = row.placed() ? row.start() - std::max(command.entered, ready)
                                         : command.returned - command.entered;
  (cold ? costs_[row.kind].first : costs_[row.kind].later).add(std::max<std::int64_t>(cost, 0));
}

FirstLaunches FirstLaunchesBuilder::result(const CommandKinds& kinds) const {
  FirstLaunches launches;
  for (std::uint32_t kind = 0; kind < costs_.size(); ++kind) {
    if (!costs_[kind].first.empty()) launches.emplace(kinds[kind], costs_[kind]);
  }
  return launches;
}

}  // namespace clwitness
