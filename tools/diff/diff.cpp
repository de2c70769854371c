#include "tools/diff/diff.h"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/verdict/known_faults.h"

namespace clwitness {
namespace {

using Side = std::optional<std::size_t> DevicePair::*;

// By driver, then by name, since comparing driver versions is the point. When one device is then
// left on each side, those two are what the user came to compare.
std::vector<DevicePair> pair_devices(const std::vector<DeviceVerdict>& a,
                                     const std::vector<DeviceVerdict>& b) {
  std::vector<DevicePair> pairs;
  for (std::size_t i = 0; i < a.size(); ++i) pairs.push_back({.a = i});
  std::vector<std::size_t> unpaired;
  for (std::size_t i = 0; i < b.size(); ++i) unpaired.push_back(i);

  const auto pair_up = [&](auto same) {
    std::erase_if(unpaired, [&](std::size_t in_b) {
      for (std::size_t i = 0; i < a.size(); ++i) {
        if (pairs[i].b || !same(a[i].device, b[in_b].device)) continue;
        pairs[i].b = in_b;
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
  for (const std::size_t in_b : unpaired) pairs.push_back({.b = in_b});
  return pairs;
}

// Whether a run in which `finding` did not occur gave it the chance to.
bool was_tested(const Finding& finding, const RunSummary& run,
                const std::optional<std::size_t>& device) {
  return device &&
         could_show_fault(run.verdict.devices[*device], finding.command_types, finding.counters);
}

void classify(FindingChange& change, const RunDiff& diff) {
  using Kind = FindingChange::Kind;
  const DevicePair& pair = diff.devices[change.device];
  if (change.a && change.b) {
    const bool same = change.a->level == change.b->level &&
                      change.a->command_types == change.b->command_types &&
                      change.a->counters == change.b->counters;
    change.kind = same ? Kind::kUnchanged : Kind::kChanged;
  } else if (change.a) {
    change.kind = Kind::kDisappeared;
    change.tested_in_both = was_tested(*change.a, diff.b, pair.b);
  } else if (change.b) {
    change.kind = Kind::kAppeared;
    change.tested_in_both = was_tested(*change.b, diff.a, pair.a);
  }
}

std::vector<FindingChange> compare_findings(const RunDiff& diff) {
  std::map<std::pair<std::size_t, std::string>, FindingChange> by_rule;
  const auto change_of = [&](Side side, const Finding& finding) -> FindingChange& {
    const std::size_t device = diff.pair_of(side, finding.device);
    const FindingChange fresh = {.device = device, .rule = finding.rule};
    return by_rule.try_emplace({device, finding.rule}, fresh).first->second;
  };
  for (const Finding& finding : diff.a.verdict.findings) {
    change_of(&DevicePair::a, finding).a = &finding;
  }
  for (const Finding& finding : diff.b.verdict.findings) {
    change_of(&DevicePair::b, finding).b = &finding;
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

std::size_t RunDiff::pair_of(Side side, std::size_t device) const {
  return std::ranges::find(devices, device, side) - devices.begin();
}

std::vector<std::string> new_findings(const RunDiff& diff) {
  std::vector<std::string> found;
  for (const FindingChange& change : diff.findings) {
    const auto& [in_a, in_b] = diff.devices[change.device];
    if (change.b == nullptr || change.b->level == Level::kAdvice || !in_b) continue;
    KnownFaults known;
    if (change.a != nullptr && in_a) known = faults_of(*change.a, diff.a.verdict.devices[*in_a]);
    // The two devices are paired already, whatever their names.
    for (KnownFault& fault : known) fault.device.reset();
    if (is_known_fault(*change.b, diff.b.verdict.devices[*in_b], known)) continue;
    found.push_back(change.rule + (change.a != nullptr ? " got worse" : " is new"));
  }
  return found;
}

RunDiff diff_runs(const RunSummary& a, const RunSummary& b, double threshold) {
  RunDiff diff = {a, b, threshold, pair_devices(a.verdict.devices, b.verdict.devices)};
  diff.findings = compare_findings(diff);
  diff.times = compare_times(diff);
  diff.totals = compare_totals(diff);
  return diff;
}

}  // namespace clwitness
