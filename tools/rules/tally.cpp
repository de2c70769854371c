#include "tools/rules/tally.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"

namespace clwitness {

void Tally::add(CommandId id, const Label& label, CounterMask counters) {
  ++count;
  auto& of_type = wrong[label.type];
  for (const Counter counter : kAllCounters) of_type[counter] += has(counters, counter) ? 1 : 0;
  if (commands.size() < kListedCommands) commands.push_back(id);
}

void Tally::merge(const Tally& other) {
  count += other.count;
  for (const auto& [type, readings] : other.wrong) {
    for (const Counter counter : kAllCounters) wrong[type][counter] += readings[counter];
  }
  commands.insert(commands.end(), other.commands.begin(), other.commands.end());
  commands.resize(std::min(commands.size(), kListedCommands));
  if (other.strength >= 0) offer(other.strength, [&] { return other.witness; });
}

CounterMask Tally::counters() const {
  CounterMask mask = 0;
  for (const auto& [type, readings] : wrong) {
    for (const Counter counter : kAllCounters) mask |= readings[counter] > 0 ? bit(counter) : 0;
  }
  return mask;
}

std::string Tally::commands_text() const {
  constexpr std::size_t kNamedTypes = 4;
  if (wrong.size() > kNamedTypes) {
    return fmt::format("{} of {} types", counted(count, "command"), wrong.size());
  }
  std::vector<std::string> names;
  for (const auto& [type, readings] : wrong) {
    if (type != 0) names.push_back(short_type_name(type));
  }
  return counted(count, "command") + (names.empty() ? "" : " (" + listed(names) + ")");
}

std::string Tally::counters_text() const {
  if (counters() == kEveryCounter) return "every counter";
  std::vector<std::string> names;
  for (const Counter counter : kAllCounters) {
    if (has(counters(), counter)) names.emplace_back(counter_name(counter));
  }
  return listed(names);
}

bool Tally::only_sync_commands() const {
  return std::ranges::all_of(
      wrong, [](const auto& entry) { return class_of(entry.first) == CommandClass::kSync; });
}

}  // namespace clwitness
