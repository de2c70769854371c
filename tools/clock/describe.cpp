#include "tools/clock/describe.h"

#include <algorithm>
#include <cmath>

#include "tools/clock/rate.h"

namespace clwitness {
namespace {

// A clock of its own that was once set from a system clock is still this near to it.
constexpr std::int64_t kNearSystemClock = 2'000'000'000;
// How much a rate that fits the whole run may differ from the rate of one moment.
constexpr double kRateWander = 2e-6;

bool interrupted(HostTime from, HostTime to, const ClockModel& clock,
                 const OffsetHistory& history) {
  return history.jump_between(from, to) != nullptr || clock.system_clocks().upset(from, to);
}

// The longest run of commands with no jump or disturbance in it.
std::span<const CommandTimes> longest_calm(std::span<const CommandTimes> commands,
                                           const ClockModel& clock, const OffsetHistory& history) {
  std::span<const CommandTimes> longest;
  std::size_t start = 0;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const HostTime until = std::max(commands[i].entered, commands[i].done);
    if (interrupted(commands[start].entered, until, clock, history)) {
      start = i + 1;
    } else if (i + 1 - start > longest.size()) {
      longest = commands.subspan(start, i + 1 - start);
    }
  }
  // A system clock that is slewed throughout leaves no calm, but a steady rate.
  return longest.size() < 2 && history.jumps.empty() ? commands : longest;
}

// Narrows each window by those before it.
template <typename Iterator>
void tighten(Iterator begin, Iterator end, const RateInterval& rate, const ClockModel& clock,
             const OffsetHistory& history) {
  for (Iterator from = begin; from != end && from + 1 != end; ++from) {
    Stamp& to = from[1];
    if (interrupted(std::min(from->earliest, to.earliest), std::max(from->latest, to.latest), clock,
                    history)) {
      continue;
    }
    const auto gap = static_cast<double>(device_gap(from->value, to.value));
    const auto [least, most] =
        std::minmax({gap * rate.low * (1 - kRateWander), gap * rate.high * (1 + kRateWander)});
    if (std::abs(least) > 0x1p60 || std::abs(most) > 0x1p60) continue;
    const HostTime earliest = std::max<HostTime>(to.earliest, from->earliest + std::llround(least));
    const HostTime latest = std::min<HostTime>(to.latest, from->latest + std::llround(most));
    if (earliest > latest) continue;
    to.earliest = earliest;
    to.latest = latest;
  }
}

std::vector<ClockAnchor> make_anchors(std::span<const CommandTimes> commands,
                                      const std::optional<RateFit>& fit, const ClockModel& clock,
                                      const OffsetHistory& history) {
  std::vector<Stamp> firsts;
  for (const CommandTimes& command : commands) {
    Stamp first = command.first();
    if (!first.bounded() || first.width() < 0) continue;
    if (is_known(command.done)) {
      const HostTime to_finish = command.done - clock.least_time(first.value, command.last().value);
      first.latest = std::clamp(to_finish, first.earliest, first.latest);
    }
    firsts.push_back(first);
  }
  if (fit && fit->straight) {
    tighten(firsts.begin(), firsts.end(), fit->interval, clock, history);
    tighten(firsts.rbegin(), firsts.rend(), fit->interval, clock, history);
  }
  std::vector<ClockAnchor> anchors;
  anchors.reserve(firsts.size());
  for (const Stamp& first : firsts) {
    anchors.push_back(
        {first.earliest + first.width() / 2, first.value, first.width() / 2 + clock.tick()});
  }
  std::ranges::sort(anchors, {}, &ClockAnchor::host);
  return anchors;
}

struct SystemClockName {
  std::string_view name;
  std::uint64_t ClockSnapshot::*reading;  // null for the host clock itself
};

// How far the anchor is from the system clock, beyond its own error and that of the snapshots.
std::uint64_t distance_from(const SystemClockName& system, const ClockAnchor& anchor,
                            const std::vector<ClockSnapshot>& snapshots, std::uint64_t origin) {
  const auto distance = [&](std::uint64_t reading, std::int64_t error) {
    const std::uint64_t apart = std::min(reading - anchor.device, anchor.device - reading);
    return apart - std::min<std::uint64_t>(apart, anchor.error + error);
  };
  if (system.reading == nullptr) return distance(origin + anchor.host, 0);

  const auto next = std::ranges::lower_bound(snapshots, anchor.host, {}, &ClockSnapshot::after);
  const ClockSnapshot& after = next == snapshots.end() ? next[-1] : *next;
  const ClockSnapshot& before = next == snapshots.begin() ? *next : next[-1];
  const std::uint64_t by_before = before.*system.reading + (anchor.host - before.after);
  const std::uint64_t by_after = after.*system.reading + (anchor.host - after.after);
  const std::uint64_t spread =
      std::min({by_before - by_after, by_after - by_before, std::uint64_t{1} << 60});
  return distance(by_before, static_cast<std::int64_t>(spread) + (before.after - before.before) +
                                 (after.after - after.before));
}

void find_system_clock(ClockDescription& description, const std::vector<ClockSnapshot>& snapshots,
                       const Process& process) {
  if (snapshots.empty() || description.anchors.empty()) return;
  const SystemClockName clocks[] = {{process.host_clock, nullptr},
                                    {"CLOCK_MONOTONIC", &ClockSnapshot::monotonic},
                                    {"CLOCK_BOOTTIME", &ClockSnapshot::boottime},
                                    {"CLOCK_REALTIME", &ClockSnapshot::realtime}};
  std::uint64_t nearest = kNearSystemClock;
  for (const SystemClockName& system : clocks) {
    std::uint64_t furthest = 0;
    for (const ClockAnchor& anchor : description.anchors) {
      furthest = std::max(furthest, distance_from(system, anchor, snapshots, process.host_origin));
    }
    // Clocks that read the same differ by a snapshot's error; the first of them is the plainest.
    if (furthest >= nearest - nearest / 8) continue;
    nearest = furthest;
    description.follows = system.name;
    description.follows_exactly = furthest == 0;
  }
}

}  // namespace

ClockDescription describe_clock(std::span<const CommandTimes> commands,
                                std::span<const Stamp> timer_readings, const ClockModel& clock,
                                const OffsetHistory& history, const Process& process) {
  const std::span<const CommandTimes> calm = longest_calm(commands, clock, history);
  std::vector<Stamp> stamps = stamps_to_fit(calm);
  if (!timer_readings.empty() && calm.size() == commands.size() &&
      !interrupted(0, timer_readings.back().latest, clock, history)) {
    stamps.insert(stamps.end(), timer_readings.begin(), timer_readings.end());
  }
  const auto fit = fit_rate(stamps, clock.tick());

  ClockDescription description{.scale = clock.scale(),
                               .reading_error = clock.tick(),
                               .anchors = make_anchors(commands, fit, clock, history)};
  // An average across readings that contradict each other is no rate.
  if (fit && (fit->straight || 8 * count_breaks(calm, clock) < calm.size())) {
    description.rate = fit->interval;
  }
  find_system_clock(description, clock.system_clocks().snapshots(), process);
  if (description.follows_exactly && description.follows == process.host_clock) {
    for (ClockAnchor& anchor : description.anchors) {
      anchor.host = static_cast<HostTime>(anchor.device - process.host_origin);
    }
  }
  if (!description.anchors.empty()) {
    std::vector<ClockAnchor> by_error = description.anchors;
    std::ranges::sort(by_error, {}, &ClockAnchor::error);
    description.alignment_error = by_error[by_error.size() / 2].error;
  }
  return description;
}

}  // namespace clwitness
