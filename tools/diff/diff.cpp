#include "tools/diff/diff.h"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/verdict/known_faults.h"

namespace clwitness {
namespace {

// By driver, then by name, since comparing driver versions is the point. When one device is then
// left on each side, those two are what the user came to compare.
std::vector<DevicePair> pair_devices(const std::vector<DeviceVerdict>& a,
                                     const std::vector<DeviceVerdict>& b) {
  std::vector<DevicePair> pairs;
  for (std::size_t i = 0; i < a.size(); ++i) pairs.push_back({i, std::nullopt});
  std::vector<std::size_t> unpaired;
  for (std::size_t i = 0; i < b.size(); ++i) unpaired.push_back(i);

  const auto pair_up = [&](auto same) {
    std::erase_if(unpaired, [&](std::size_t in_b) {
      for (std::size_t i = 0; i < a.size(); ++i) {
        if (pairs[i][1] || !same(a[i].device, b[in_b].device)) continue;
        pairs[i][1] = in_b;
        return true;
      }
      return false;
    });
  };
  pair_up([](const Device& x, const Device& y) { return x == y; });
  pair_up([](const Device& x, const Device& y) { return x.name == y.name; });
  if (unpaired.size() == 1 && a.size() == b.size()) {
    pair_up([](const Device&, const Device&) { return true; });
  }
  for (const std::size_t in_b : unpaired) pairs.push_back({std::nullopt, in_b});
  return pairs;
}

// Whether a run in which `finding` did not occur gave it the chance to.
bool was_tested(const Finding& finding, const Side& run, const std::optional<std::size_t>& device) {
  return device &&
         could_show_fault(run.verdict.devices[*device], finding.command_types, finding.counters);
}

void classify(FindingChange& change, const RunDiff& diff) {
  using Kind = FindingChange::Kind;
  const auto [a, b] = change.sides;
  if (a != nullptr && b != nullptr) {
    const bool same =
        a->level == b->level && a->command_types == b->command_types && a->counters == b->counters;
    change.kind = same ? Kind::kUnchanged : Kind::kChanged;
    return;
  }
  const std::size_t without = a != nullptr ? 1 : 0;
  change.kind = a != nullptr ? Kind::kDisappeared : Kind::kAppeared;
  change.tested_in_both = was_tested(*change.sides[1 - without], diff.sides[without],
                                     diff.devices[change.device][without]);
}

std::vector<FindingChange> compare_findings(const RunDiff& diff) {
  std::map<std::pair<std::size_t, std::string>, FindingChange> by_rule;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const Finding& finding : diff.sides[side].verdict.findings) {
      const FindingChange fresh = {.device = diff.pair_of(side, finding.device),
                                   .rule = finding.rule};
      by_rule.try_emplace({fresh.device, fresh.rule}, fresh).first->second.sides[side] = &finding;
    }
  }
  std::vector<FindingChange> changes;
  for (auto& [key, change] : by_rule) {
    classify(change, diff);
    changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, {}, &FindingChange::kind);
  return changes;
}

}  // namespace

RunDiff::RunDiff(std::array<Side, 2> both, DiffOptions chosen)
    : sides(std::move(both)),
      options(std::move(chosen)),
      devices(pair_devices(sides[0].verdict.devices, sides[1].verdict.devices)) {
  findings = compare_findings(*this);
  compare_times(*this);
}

std::size_t RunDiff::pair_of(std::size_t side, std::size_t device) const {
  const auto of_side = [side](const DevicePair& pair) { return pair[side]; };
  return std::ranges::find(devices, device, of_side) - devices.begin();
}

std::vector<const TimeChange*> RunDiff::gated() const {
  std::vector<const TimeChange*> rows;
  rows.reserve(times.size() + 2);
  for (const TimeChange& row : times) rows.push_back(&row);
  rows.insert(rows.end(), {&totals[kBusyTotal], &totals[kWallTotal]});
  return rows;
}

std::vector<const TimeChange*> RunDiff::major() const {
  constexpr double kLeastShare = 0.05;
  const TimeChange& busy = totals[kBusyTotal];
  const std::array least = {kLeastShare * busy.time(0), kLeastShare * busy.time(1)};
  std::vector<const TimeChange*> rows = gated();
  std::erase_if(rows, [&](const TimeChange* row) {
    return row->time(0) <= least[0] && row->time(1) <= least[1];
  });
  return rows;
}

std::vector<std::string> new_findings(const RunDiff& diff) {
  std::vector<std::string> found;
  for (const FindingChange& change : diff.findings) {
    const auto& [in_a, in_b] = diff.devices[change.device];
    const auto [a, b] = change.sides;
    if (b == nullptr || b->level == Level::kAdvice || !in_b) continue;
    KnownFaults known;
    if (a != nullptr && in_a) known = faults_of(*a, diff.sides[0].verdict.devices[*in_a]);
    // The two devices are paired already, whatever their names.
    for (KnownFault& fault : known) fault.device.reset();
    if (is_known_fault(*b, diff.sides[1].verdict.devices[*in_b], known)) continue;
    found.push_back(change.rule + (a != nullptr ? " got worse" : " is new"));
  }
  return found;
}

}  // namespace clwitness
