#include "tools/findings/finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/findings/rule_page.h"

namespace clwitness {
namespace {

constexpr std::size_t kListedCommands = 4096;

template <typename Item>
void insert_in_order(std::vector<Item>& items, Item item) {
  const auto place = std::ranges::lower_bound(items, item);
  if (place == items.end() || *place != item) items.insert(place, item);
}

}  // namespace

std::string_view level_name(Level level) {
  constexpr std::string_view kNames[] = {"advice", "suspect", "proven"};
  return kNames[static_cast<std::size_t>(level)];
}

Finding finding_of(const RulePage& page) {
  return {.rule = std::string(page.id), .level = page.level, .remedy = std::string(page.remedy)};
}

void count_command(Finding& finding, const CommandKind& kind, CommandId id, CounterMask counters) {
  finding.device = kind.device;
  ++finding.count;
  insert_in_order(finding.command_types, kind.type);
  for (const Counter counter : kAllCounters) {
    if (has(counters, counter)) insert_in_order(finding.counters, counter);
  }
  if (finding.commands.size() < kListedCommands) insert_in_order(finding.commands, id);
}

void cover_duration(Finding& finding, const CommandKind& kind, CommandId id) {
  count_command(finding, kind, id, kDurationCounters);
  auto cover = std::ranges::find(finding.covers, kind.type, &Coverage::type);
  if (cover == finding.covers.end()) {
    cover = finding.covers.insert(cover, {kind.type, kDurationCounters});
  }
  ++cover->count;
  cover->commands.add(id);
  finding.affects_durations = true;
}

std::string factor_text(double factor) {
  const double ratio = std::max(factor, 1 / factor);
  const std::string_view way = factor > 1 ? "small" : "large";
  if (ratio < 1.5) return fmt::format("{:.1f}% too {}", 100 * std::abs(1 / factor - 1), way);
  return fmt::format("{:.{}f} times too {}", ratio, ratio < 99.95 ? 1 : 0, way);
}

void list_covered_commands(Finding& finding) {
  for (const Coverage& cover : finding.covers) {
    std::size_t listed = 0;
    cover.commands.for_each([&](CommandId id) {
      if (listed++ < kListedCommands) insert_in_order(finding.commands, id);
    });
  }
  finding.commands.resize(std::min(finding.commands.size(), kListedCommands));
}

}  // namespace clwitness
