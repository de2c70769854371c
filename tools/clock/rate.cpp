#include "tools/clock/rate.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "tools/clock/track.h"

namespace clwitness {
namespace {

constexpr std::size_t kMaxFittedCommands = 256;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
// No unit is further from a nanosecond; counters that barely move are another fault.
constexpr double kMostFactor = 2e6;
constexpr double kLeastFactor = 1e-4;

struct KnownFactor {
  double value;
  std::string name;
};

// Unlike the exact fit, survives a minority of wrong readings.
std::optional<RateInterval> median_rate(std::span<const CommandTimes> commands) {
  std::vector<double> lows;
  std::vector<double> highs;
  const std::size_t half = commands.size() / 2;
  for (std::size_t i = 0; i + half < commands.size(); ++i) {
    const Stamp from = commands[i].first();
    const Stamp to = commands[i + half].first();
    const auto gap = static_cast<double>(device_gap(from.value, to.value));
    if (gap <= 0 || !from.bounded() || !to.bounded()) continue;
    lows.push_back(static_cast<double>(to.earliest - from.latest) / gap);
    highs.push_back(static_cast<double>(to.latest - from.earliest) / gap);
  }
  if (lows.empty()) return std::nullopt;
  std::ranges::sort(lows);
  std::ranges::sort(highs);
  return RateInterval{lows[lows.size() / 2], highs[highs.size() / 2]};
}

std::optional<KnownFactor> known_factor(const RateInterval& rate, std::int64_t resolution) {
  std::vector<KnownFactor> known = {
      {125.0 / 3, "125/3"}, {1e3, "1000"},          {1e6, "1000000"},    {1e-3, "1/1000"},
      {250.0 / 3, "250/3"}, {625.0 / 12, "625/12"}, {3.0 / 125, "3/125"}};
  if (resolution > 1) {
    known.push_back({static_cast<double>(resolution), std::to_string(resolution)});
    known.push_back({1 / static_cast<double>(resolution), "1/" + std::to_string(resolution)});
  }
  constexpr double kDrift = 1 + drift::kTypical * 1e-6;
  const auto distance = [&](const KnownFactor& factor) {
    return std::abs(factor.value - (rate.low + rate.high) / 2);
  };
  const KnownFactor& nearest = *std::ranges::min_element(known, {}, distance);
  const bool narrow = rate.high < 1.5 * rate.low;
  const bool inside = nearest.value * kDrift >= rate.low && nearest.value <= rate.high * kDrift;
  return narrow && inside ? std::optional(nearest) : std::nullopt;
}

// The strongest conflict under `honest` between two readings that agree under `corrected`.
std::optional<Conflict> rate_witness(std::span<const Stamp> stamps, const ClockModel& honest,
                                     const ClockModel& corrected) {
  std::optional<Conflict> best;
  for (const Stamp& first : stamps) {
    for (const Stamp& second : stamps) {
      const auto found = honest.overrun(first, second);
      const auto strength = [](const Conflict& c) {
        return static_cast<double>(c.excess) /
               (static_cast<double>(c.first.width()) + static_cast<double>(c.second.width()) + 1);
      };
      if (!found || (best && strength(*found) <= strength(*best))) continue;
      if (!corrected.conflict(first, second)) best = found;
    }
  }
  return best;
}

}  // namespace

std::size_t count_breaks(std::span<const CommandTimes> commands, const ClockModel& clock) {
  std::size_t breaks = 0;
  Track track;
  for (const CommandTimes& command : commands) {
    const Stamp first = command.first();
    const Stamp last = command.last();
    const bool too_long = clock.overrun(first, last).has_value();
    if (too_long || track.conflict(first, clock) || track.conflict(last, clock)) {
      ++breaks;
      track = {};
    }
    track.add(first, clock);
    if (!too_long) track.add(last, clock);
  }
  return breaks;
}

std::vector<Stamp> stamps_to_fit(std::span<const CommandTimes> commands) {
  std::vector<Stamp> stamps;
  const std::size_t count = std::min(commands.size(), kMaxFittedCommands);
  for (std::size_t i = 0; i < count; ++i) {
    const CommandTimes& command = commands[count > 1 ? i * (commands.size() - 1) / (count - 1) : 0];
    stamps.push_back(command.first());
    if (command.last().counter != stamps.back().counter) stamps.push_back(command.last());
  }
  return stamps;
}

std::optional<RateFit> fit_rate(std::span<const Stamp> stamps, std::int64_t tolerance) {
  RateInterval line = {0, kInfinity};
  RateInterval best_pair = line;
  for (const Stamp& from : stamps) {
    for (const Stamp& to : stamps) {
      const auto gap = static_cast<double>(device_gap(from.value, to.value));
      if (gap <= 0) continue;
      RateInterval pair = {0, kInfinity};
      if (is_known(to.earliest) && is_known(from.latest)) {
        pair.low = static_cast<double>(to.earliest - from.latest - 2 * tolerance) / gap;
      }
      if (is_known(to.latest) && is_known(from.earliest)) {
        pair.high = static_cast<double>(to.latest - from.earliest + 2 * tolerance) / gap;
      }
      line = {std::max(line.low, pair.low), std::min(line.high, pair.high)};
      if (pair.low > 0 && pair.high * best_pair.low <= best_pair.high * pair.low &&
          pair.high < kInfinity) {
        best_pair = pair;
      }
    }
  }
  const bool straight = line.low <= line.high;
  const RateInterval& interval = straight ? line : best_pair;
  if (interval.low <= 0 || interval.high == kInfinity) return std::nullopt;
  return RateFit{interval, straight};
}

std::optional<WrongRate> find_wrong_rate(std::span<const CommandTimes> commands,
                                         const ClockModel& clock) {
  const ClockModel steady = clock.drifting(drift::kTypical);
  const std::size_t breaks = count_breaks(commands, steady);
  if (breaks == 0 || commands.size() < 2) return std::nullopt;

  const std::vector<Stamp> stamps = stamps_to_fit(commands);
  const auto rough = median_rate(commands);
  const double rough_scale = rough ? std::clamp(rough->high, kLeastFactor, kMostFactor) : 1;
  const auto fit = fit_rate(stamps, clock.scaled(rough_scale).tick());
  const bool straight = fit && fit->straight;
  const auto rate = straight ? std::optional(fit->interval) : rough;
  if (!rate) return std::nullopt;

  const auto known = known_factor(*rate, clock.resolution());
  WrongRate wrong{.factor = known ? known->value : (rate->low + rate->high) / 2,
                  .factor_name = known ? known->name : ""};
  if (wrong.factor < kLeastFactor || wrong.factor > kMostFactor) return std::nullopt;

  // A line can be drawn through any two groups of commands, so one break alone may be a jump.
  const std::size_t breaks_needed = !straight ? 4 : known ? 1 : 2;
  const ClockModel corrected = steady.scaled(wrong.factor);
  const bool explained = straight || (known ? 2 : 4) * count_breaks(commands, corrected) <= breaks;
  if (breaks < breaks_needed || !explained) return std::nullopt;

  for (const std::int64_t allowed : {kProofDriftPpm, drift::kSuspicion}) {
    if (const auto witness = rate_witness(stamps, clock.drifting(allowed), corrected)) {
      wrong.witness = *witness;
      wrong.drift_ppm = allowed;
      return wrong;
    }
  }
  return std::nullopt;
}

}  // namespace clwitness
