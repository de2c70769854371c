#include "tools/facts/clock_domains.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "tools/clock/command_sample.h"

namespace clwitness {
namespace {

using Sample = std::vector<CommandTimes>;

constexpr std::size_t kMaxDomains = 4;

struct SplitPlace {
  CounterMask counters;
  // A smaller gap may be one clock badly converted, or a counter stamped at the wrong moment.
  std::int64_t far;
};

constexpr SplitPlace kExecutionSplit = {kExecutionCounters, 1'000'000};
constexpr SplitPlace kQueuedSplit = {bit(kQueued), 1'000'000'000};

// Those of the commands whose `counters` run forwards, with only these.
Sample part_of(const Sample& commands, CounterMask counters) {
  Sample part;
  for (const CommandTimes& times : commands) {
    const CommandTimes kept = times.only(counters);
    if (kept.usable != 0 && device_gap(kept.first().value, kept.last().value) >= 0) {
      part.push_back(kept);
    }
  }
  return part;
}

Sample thinned(Sample commands) {
  std::ranges::stable_sort(commands, {}, &CommandTimes::entered);
  CommandSample sample;
  for (const CommandTimes& times : commands) sample.add(times);
  return sample.commands();
}

ClockModel corrected(const ClockModel& clock, const std::optional<WrongRate>& rate) {
  return rate ? clock.scaled(rate->scale()) : clock;
}

// A command's first reading, with room for a QUEUED that is stamped late.
Stamp loose_first(const CommandTimes& times) {
  Stamp first = times.first();
  first.latest = times.done;
  return first;
}

// Whether most readings agree with the one before, as those of one clock do.
bool is_steady(const Sample& commands, const ClockModel& clock) {
  std::size_t agreeing = 0;
  for (std::size_t i = 1; i < commands.size(); ++i) {
    const Stamp from = loose_first(commands[i - 1]);
    const Stamp to = loose_first(commands[i]);
    agreeing += to.bounded() && from.value != to.value && !clock.conflict(from, to) ? 1 : 0;
  }
  return agreeing > 0 && 3 * agreeing >= 2 * (commands.size() - 1);
}

// Whether the readings fall behind more than once, never run backwards, and never gain.
bool keeps_losing_time(const Sample& commands, const ClockModel& clock) {
  std::size_t losses = 0;
  for (std::size_t i = 1; i < commands.size(); ++i) {
    const Stamp from = loose_first(commands[i - 1]);
    const Stamp to = loose_first(commands[i]);
    if (!clock.conflict(from, to)) continue;
    if (!clock.overrun(to, from) || device_gap(commands[i - 1].last().value, to.value) < 0)
      return false;
    ++losses;
  }
  return losses >= 2;
}

// How many commands have a gap at this place, and only there.
struct SplitCount {
  std::size_t examined = 0;
  std::size_t split = 0;
  std::size_t far = 0;

  SplitCount(const Sample& commands, const SplitPlace& place, const ClockModel& clock) {
    for (const CommandTimes& times : commands) {
      const CounterMask side = times.usable & place.counters;
      if (side == 0 || side == times.usable || !is_known(times.done)) continue;
      ++examined;
      const auto conflict = conflict_across(times, place.counters, clock);
      const bool early_start = place.counters == kExecutionCounters && clock.duration_fits(times) &&
                               clock.find_inversion(times, times.usable);
      split += conflict || early_start ? 1 : 0;
      far += conflict && conflict->excess >= place.far ? 1 : 0;
    }
  }

  bool is_split() const { return split >= 2 && 2 * split >= examined; }
  bool is_far() const { return is_split() && 2 * far >= split; }
};

// Which counters of one type are on a clock of their own.
CounterMask find_split(const Sample& commands, const ClockModel& clock, CounterMask& far_split) {
  const SplitCount execution(commands, kExecutionSplit, clock);
  if (execution.is_split()) {
    const Sample executions = part_of(commands, kExecutionCounters);
    // Durations need the wrong unit put right, so that clock is then the one to follow.
    if (find_wrong_rate(executions, clock)) return far_split = kHostCounters;
    if (keeps_losing_time(executions, clock) &&
        is_steady(part_of(commands, kHostCounters), clock)) {
      return kHostCounters;
    }
    if (!is_steady(executions, clock)) return 0;
    if (execution.is_far() && far_split == 0) far_split = kExecutionCounters;
    return kExecutionCounters;
  }
  const bool queued_apart = SplitCount(commands, kQueuedSplit, clock).is_far() &&
                            is_steady(part_of(commands, bit(kQueued)), clock);
  return queued_apart ? far_split = bit(kQueued) : 0;
}

// How the commands of one sample stand to their neighbours in time from another.
struct Comparison {
  std::size_t conflicting = 0;
  // One that conflicts with two neighbours which agree with each other: no jump explains that.
  std::optional<Conflict> between_two;

  Comparison(const Sample& commands, const Sample& others, const ClockModel& clock) {
    for (const CommandTimes& times : commands) {
      const auto next = std::ranges::lower_bound(others, times.entered, {}, &CommandTimes::entered);
      const Stamp before = loose_first(next == others.begin() ? *next : next[-1]);
      const Stamp after = loose_first(next == others.end() ? next[-1] : *next);
      const auto conflict = clock.conflict(before, loose_first(times));
      if (!conflict || !clock.conflict(after, loose_first(times))) continue;
      ++conflicting;
      if (!between_two && before.command != after.command && !clock.conflict(before, after)) {
        between_two = conflict;
      }
    }
  }
};

// Puts each type with the clock that it agrees with.
class DomainFinder {
 public:
  struct Domain {
    Sample commands;
    ClockModel clock;
    Conflict apart;
  };

  explicit DomainFinder(const ClockModel& clock) : clock_(clock) {}

  std::size_t place(const Sample& commands, const std::optional<WrongRate>& device_rate) {
    // Wide windows agree with any clock, so the best fit counts, and not the first.
    std::vector<std::size_t> conflicts;
    conflicts.reserve(domains_.size());
    for (const Domain& domain : domains_) {
      conflicts.push_back(Comparison(commands, domain.commands, domain.clock).conflicting);
    }
    const auto fewest = std::ranges::min_element(conflicts);
    if (fewest != conflicts.end() && 2 * *fewest <= commands.size()) {
      return join(fewest - conflicts.begin(), commands);
    }
    const ClockModel own =
        corrected(clock_, device_rate ? device_rate : find_wrong_rate(commands, clock_));
    std::optional<Conflict> apart = Conflict{};
    if (!domains_.empty()) {
      const Domain& first = domains_.front();
      apart = Comparison(commands, first.commands, first.clock).between_two;
      if (!apart) apart = Comparison(first.commands, commands, own).between_two;
      const bool supported = apart && clock_.conflict(apart->first, apart->second) &&
                             is_steady(commands, own) && is_steady(first.commands, first.clock);
      if (!supported || domains_.size() == kMaxDomains) return join(0, commands);
    }
    domains_.push_back({commands, own, *apart});
    return domains_.size() - 1;
  }

  const std::vector<Domain>& domains() const { return domains_; }

 private:
  std::size_t join(std::size_t index, const Sample& commands) {
    Sample& members = domains_[index].commands;
    members.insert(members.end(), commands.begin(), commands.end());
    members = thinned(std::move(members));
    return index;
  }

  const ClockModel& clock_;
  std::vector<Domain> domains_;
};

// The types with commands: those with plenty first, and of these the kernels.
std::vector<std::size_t> by_weight(const std::vector<Sample>& by_type) {
  constexpr std::size_t kPlenty = 8;
  std::vector<std::size_t> order(by_type.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t type) { return by_type[type].empty(); });
  std::ranges::sort(order, std::greater(), [&](std::size_t type) {
    const Sample& commands = by_type[type];
    const CommandType value = commands.front().kind->type;
    return std::tuple(std::min(commands.size(), kPlenty), class_of(value) == CommandClass::kKernel,
                      commands.size(), value);
  });
  return order;
}

}  // namespace

std::optional<Conflict> conflict_across(const CommandTimes& times, CounterMask split,
                                        const ClockModel& clock) {
  const CommandTimes one = times.only(split);
  const CommandTimes other = times.only(~split);
  if (one.usable == 0 || other.usable == 0) return std::nullopt;
  auto conflict = clock.conflict(one.first(), other.first());
  if (!conflict) conflict = clock.overrun(times.first(), times.last());
  const auto is_sound = [&](const CommandTimes& side) {
    return !clock.find_inversion(side, side.usable) && !clock.overrun(side.first(), side.last());
  };
  return conflict && is_sound(one) && is_sound(other) ? conflict : std::nullopt;
}

ClockDomains find_clock_domains(std::vector<Sample> by_type, const ClockModel& clock) {
  Sample all;
  for (const Sample& commands : by_type) all.insert(all.end(), commands.begin(), commands.end());
  const auto device_rate = find_wrong_rate(part_of(thinned(all), kEveryCounter), clock);

  ClockDomains found{.types = std::vector<TypeClocks>(by_type.size())};
  for (std::size_t type = 0; type < by_type.size(); ++type) {
    found.types[type].split =
        find_split(by_type[type], corrected(clock, device_rate), found.far_split);
  }
  // A lone command cannot show a split. Its QUEUED would side against the clock that is followed.
  const bool follows_execution =
      std::ranges::count(found.types, kHostCounters, &TypeClocks::split) > 0;
  for (std::size_t type = 0; type < by_type.size(); ++type) {
    CounterMask& split = found.types[type].split;
    if (follows_execution && by_type[type].size() == 1) split = kHostCounters;
    by_type[type] = part_of(by_type[type], ~split);
  }

  DomainFinder finder(clock);
  for (const std::size_t type : by_weight(by_type)) {
    found.types[type].domain = finder.place(by_type[type], device_rate);
  }
  found.domains.resize(std::max<std::size_t>(finder.domains().size(), 1));
  for (std::size_t index = 0; index < finder.domains().size(); ++index) {
    const DomainFinder::Domain& domain = finder.domains()[index];
    found.domains[index].rate = device_rate ? device_rate : find_wrong_rate(domain.commands, clock);
    found.domains[index].apart = domain.apart;
  }
  return found;
}

}  // namespace clwitness
