#include "tools/durations/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"

namespace clwitness::durations {
namespace {

template <typename Item>
void insert_in_order(std::vector<Item>& items, Item item) {
  const auto place = std::ranges::lower_bound(items, item);
  if (place == items.end() || *place != item) items.insert(place, item);
}

}  // namespace

Finding finding_of(const RulePage& page) {
  return {.rule = std::string(page.id), .level = page.level, .remedy = std::string(page.remedy)};
}

void cover(Finding& finding, const Row& row, CounterMask counters, std::uint64_t count) {
  finding.device = row.device;
  finding.count += count;
  insert_in_order(finding.command_types, row.type);
  for (const Counter counter : kAllCounters) {
    if (has(counters, counter)) insert_in_order(finding.counters, counter);
  }
}

void list_command(Finding& finding, CommandId id) {
  if (finding.commands.size() < kListedCommands) insert_in_order(finding.commands, id);
}

std::string covered_text(const Finding& finding) {
  std::vector<std::string> types;
  std::ranges::transform(finding.command_types, std::back_inserter(types), short_type_name);
  return fmt::format("{} ({})", counted(finding.count, "command"), listed(types));
}

std::string time_text(std::int64_t nanoseconds) {
  return duration_text(static_cast<double>(nanoseconds));
}

}  // namespace clwitness::durations
