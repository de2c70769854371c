#include "tools/findings/finding.h"

#include <algorithm>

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
