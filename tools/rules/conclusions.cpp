#include "tools/rules/conclusions.h"

#include <algorithm>

namespace clwitness {

Finding& Conclusions::add(const RulePage& page, const Tally& tally, std::string message,
                          std::string_view remedy, std::optional<Level> level) {
  Finding& finding = findings_.emplace_back();
  finding.rule = page.id;
  finding.level = level.value_or(page.level);
  finding.count = tally.count;
  finding.message = std::move(message);
  finding.remedy = remedy.empty() ? page.remedy : remedy;
  finding.witness = tally.witness;
  finding.commands = tally.commands;
  std::ranges::sort(finding.commands);
  for (const Counter counter : kAllCounters) {
    if (has(tally.counters(), counter)) finding.counters.push_back(counter);
  }

  const auto state = finding.level == Level::kProven ? Trust::State::kBad : Trust::State::kSuspect;
  for (const auto& [type, wrong] : tally.wrong) {
    finding.command_types.push_back(type);
    for (const Counter counter : kAllCounters) {
      if (wrong[counter] == 0 || finding.level == Level::kAdvice) continue;
      Trust& cell = device_.trust[type][counter];
      cell.checked = std::max(cell.checked, wrong[counter]);
      cell.wrong = std::min(cell.checked, cell.wrong + wrong[counter]);
      if (state <= cell.state) continue;
      cell.state = state;
      cell.rule = page.id;
    }
  }
  return finding;
}

const Finding* Conclusions::find(std::string_view rule) const {
  const auto own = std::span(findings_).subspan(first_finding_);
  const auto found = std::ranges::find(own, rule, &Finding::rule);
  return found != own.end() ? &*found : nullptr;
}

bool Conclusions::discredited_by(std::string_view rule, CommandType type, Counter counter) const {
  const Finding* finding = find(rule);
  return finding != nullptr && std::ranges::count(finding->command_types, type) > 0 &&
         std::ranges::count(finding->counters, counter) > 0;
}

}  // namespace clwitness
