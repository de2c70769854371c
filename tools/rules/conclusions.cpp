#include "tools/rules/conclusions.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"

namespace clwitness {
namespace {

// Keeps duplicates out.
template <typename Item>
void insert_sorted(std::vector<Item>& items, Item item) {
  const auto place = std::ranges::lower_bound(items, item);
  if (place == items.end() || *place != item) items.insert(place, item);
}

}  // namespace

Finding& Conclusions::add(const RulePage& page, const Tally& tally, std::string message,
                          std::string_view remedy, std::optional<Level> level) {
  Finding& finding = findings_.emplace_back();
  finding.rule = page.id;
  finding.level = level.value_or(page.level);
  finding.message = std::move(message);
  finding.remedy = remedy.empty() ? page.remedy : remedy;
  finding.witness = tally.witness;
  record(finding, tally);
  return finding;
}

bool Conclusions::fold_into(std::string_view rule, const Tally& tally) {
  return amend(rule, tally, fmt::format("The same cause explains {} more.", grouped(tally.count)));
}

bool Conclusions::widen(std::string_view rule, Tally tally, std::string_view sentence) {
  tally.count = 0;
  return amend(rule, tally, sentence);
}

bool Conclusions::amend(std::string_view rule, const Tally& tally, std::string_view sentence) {
  const Finding* found = find(rule);
  if (found == nullptr || tally.commands.empty()) return found != nullptr;
  Finding& finding = findings_[found - findings_.data()];
  finding.message.append(" ").append(sentence);
  // A remedy may rest on the counters that were sound until now.
  const auto is_new = [&](Counter counter) {
    return has(tally.counters(), counter) && std::ranges::count(finding.counters, counter) == 0;
  };
  if (is_new(kStart) || is_new(kEnd)) finding.remedy = rule_page(rule).remedy;
  record(finding, tally);
  return true;
}

void Conclusions::record(Finding& finding, const Tally& tally) {
  finding.count += tally.count;
  for (const CommandId id : tally.commands) insert_sorted(finding.commands, id);

  const auto state = finding.level == Level::kProven ? Trust::State::kBad : Trust::State::kSuspect;
  for (const auto& [type, wrong] : tally.wrong) {
    insert_sorted(finding.command_types, type);
    for (const Counter counter : kAllCounters) {
      if (wrong[counter] == 0) continue;
      insert_sorted(finding.counters, counter);
      if (finding.level == Level::kAdvice) continue;
      Trust& cell = device_.trust[type][counter];
      cell.checked = std::max(cell.checked, wrong[counter]);
      cell.wrong = std::min(cell.checked, cell.wrong + wrong[counter]);
      if (state <= cell.state) continue;
      cell.state = state;
      cell.rule = finding.rule;
    }
  }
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
