#include "tools/findings/device_text.h"

#include <fmt/core.h>

#include <cmath>

#include "tools/base/text.h"

namespace clwitness {
namespace {

std::string rate_text(const ClockDescription& clock) {
  if (!clock.rate) return "Its rate could not be bounded.";
  const double slowest = (1 / clock.rate->high - 1) * 1e6;
  const double fastest = (1 / clock.rate->low - 1) * 1e6;
  if (slowest < -20'000 || fastest > 20'000) {
    return fmt::format("One count lasts {:.6g} to {:.6g} ns.", clock.rate->low, clock.rate->high);
  }
  const int decimals = fastest - slowest < 10 ? 1 : 0;
  const double unit = std::pow(10, -decimals);
  return fmt::format("Drifts by {:+.{}f} to {:+.{}f} ppm against the host's.",
                     std::floor(slowest / unit) * unit, decimals, std::ceil(fastest / unit) * unit,
                     decimals);
}

}  // namespace

std::string types_text(std::span<const CommandType> types) {
  constexpr std::size_t kNamed = 4;
  std::vector<std::string> names;
  for (const CommandType type : types.first(std::min(types.size(), kNamed))) {
    names.push_back(short_type_name(type));
  }
  if (types.size() > kNamed) names.push_back(counted(types.size() - kNamed, "more type"));
  return listed(names);
}

std::string counters_text(CounterMask counters) {
  if ((counters | bit(kComplete)) == kEveryCounter) return "every counter";
  std::vector<std::string> names;
  for (const Counter counter : kAllCounters) {
    if (has(counters, counter)) names.emplace_back(counter_name(counter));
  }
  return listed(names);
}

std::string counters_text(const Finding& finding) {
  CounterMask counters = 0;
  for (const Counter counter : finding.counters) counters |= bit(counter);
  return counters_text(counters);
}

std::string other_clock_text(const ClockDescription& clock) {
  return fmt::format("Another one stamps {} of {}. {}",
                     counters_text(clock.counters & ~bit(kComplete)), types_text(clock.types),
                     clock_text(clock));
}

std::string clock_text(const ClockDescription& clock) {
  std::string text = rate_text(clock);
  if (!clock.follows.empty()) {
    text += fmt::format(" {} {}.", clock.follows_exactly ? "Reads" : "Stands near", clock.follows);
  }
  if (clock.tick) {
    text += fmt::format(" Ticks every {}.", duration_text(*clock.tick));
  }
  if (clock.alignment_error) {
    text += fmt::format(" Aligned with the host's to {}.", duration_text(*clock.alignment_error));
  }
  return text;
}

std::string commands_text(const Finding& finding) {
  const std::string types = types_text(finding.command_types);
  return counted(finding.count, "command") + (types.empty() ? "" : " (" + types + ")");
}

}  // namespace clwitness
