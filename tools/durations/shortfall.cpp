#include "tools/durations/shortfall.h"

#include <functional>
#include <map>
#include <set>

#include "tools/base/distribution.h"

// Load makes idle time longer, but not on every launch. So the tests take a low quantile as the
// idle time that a kernel always has, and ask that the median is not far above it.
namespace clwitness::durations {
namespace {

using Sign = Shortfall::Sign;
using Side = std::optional<std::int64_t> IdleSample::*;
using Samples = std::vector<const IdleSample*>;

constexpr std::int64_t kUs = 1000;
constexpr std::int64_t kMs = 1000 * kUs;
constexpr std::size_t kEnoughLaunches = 5;
constexpr double kAlways = 0.1;
// Above the 1 to 2 that a driver or a program leaves when it polls with growing pauses.
constexpr double kLeastMultiple = 3;
// Above the launch cost of the drivers measured.
constexpr std::int64_t kLaunchCost = 100 * kUs;

std::int64_t duration_of(const IdleSample* sample) { return sample->launch.duration; }

template <typename Measure>
Distribution spread_of(const Samples& samples, Measure measure) {
  Distribution values;
  for (const IdleSample* sample : samples) values.add(std::invoke(measure, sample));
  return values;
}

bool is_steady(const Distribution& values) {
  return values.median() / 2 <= values.quantile(kAlways);
}

// Launches of one series with about the same duration, so presumably with the same work.
struct Workload {
  const SeriesSamples* series = nullptr;
  Samples samples;  // by duration

  std::int64_t duration() const { return duration_of(samples[samples.size() / 2]); }
};

std::vector<Workload> workloads_of(const SeriesSamples& series, std::int64_t tick) {
  Samples sorted;
  for (const IdleSample& sample : series.random) sorted.push_back(&sample);
  std::ranges::stable_sort(sorted, {}, duration_of);
  std::vector<Workload> workloads;
  std::int64_t previous = 0;
  for (const IdleSample* sample : sorted) {
    if (workloads.empty() || duration_of(sample) > previous + previous / 2 + tick) {
      workloads.push_back({&series});
    }
    workloads.back().samples.push_back(sample);
    previous = duration_of(sample);
  }
  std::erase_if(workloads,
                [](const Workload& workload) { return workload.samples.size() < kEnoughLaunches; });
  return workloads;
}

// The idle time on one side of a workload's launches.
struct Idle {
  const Workload* workload = nullptr;
  Samples samples;  // those where it is known
  std::int64_t always = 0;
  double multiple = 0;  // of the duration, that it always reaches
  bool steady = false;
  bool steady_multiple = false;
  bool between_commands = false;  // mostly; else between the host and the device
  bool watched = false;           // mostly

  bool is_large() const { return multiple >= kLeastMultiple; }
};

std::vector<Idle> idle_times(const std::vector<Workload>& workloads, Side side, std::int64_t tick) {
  constexpr double kScale = 1024;
  std::vector<Idle> all;
  for (const Workload& workload : workloads) {
    Idle idle{&workload};
    std::ranges::copy_if(workload.samples, std::back_inserter(idle.samples),
                         [&](const IdleSample* sample) { return (sample->*side).has_value(); });
    // Where the host is often late, the launches that remain would be the unlucky ones.
    const auto is_late = std::mem_fn(&IdleSample::host_late);
    if (3 * std::ranges::count_if(idle.samples, is_late) <= std::ssize(idle.samples)) {
      std::erase_if(idle.samples, is_late);
    }
    if (idle.samples.size() < kEnoughLaunches) continue;
    const auto time = [&](const IdleSample* sample) { return *(sample->*side); };
    const auto mostly = [&](bool IdleSample::*flag) {
      return 4 * std::ranges::count(idle.samples, true, flag) >= 3 * std::ssize(idle.samples);
    };
    const Distribution times = spread_of(idle.samples, time);
    const Distribution multiples = spread_of(idle.samples, [&](const IdleSample* sample) {
      return nearest_integer(kScale * static_cast<double>(time(sample) - tick) /
                             static_cast<double>(duration_of(sample) + tick));
    });
    idle.always = times.quantile(kAlways);
    idle.multiple = static_cast<double>(multiples.quantile(kAlways)) / kScale;
    idle.steady = is_steady(times);
    idle.steady_multiple = is_steady(multiples);
    idle.between_commands = mostly(side == &IdleSample::after ? &IdleSample::precedes_command
                                                              : &IdleSample::follows_command);
    idle.watched = mostly(&IdleSample::watched);
    all.push_back(std::move(idle));
  }
  return all;
}

IdleSample timeless_example(const SeriesSamples& series) {
  const auto sampled = std::ranges::find_if(series.random, [](const IdleSample& sample) {
    return sample.launch.duration <= kNoTimeAtAll;
  });
  return sampled != series.random.end() ? *sampled : IdleSample{series.latest_timeless};
}

class ShortfallFinder {
 public:
  ShortfallFinder(std::span<const SeriesSamples* const> all, std::int64_t tick) : tick_(tick) {
    std::map<std::int64_t, std::vector<const SeriesSamples*>> by_constant;
    for (const SeriesSamples* series : all) {
      if (takes_no_time(*series)) accuse(Sign::kZero, *series, timeless_example(*series));
      if (series->least_duration == series->most_duration && !series->random.empty()) {
        by_constant[series->most_duration].push_back(series);
      }
      std::ranges::move(workloads_of(*series, tick), std::back_inserter(workloads_));
    }
    for (const auto& [duration, alike] : by_constant) find_constant(duration, alike);
    for (const Side side : {&IdleSample::after, &IdleSample::before}) {
      const std::vector<Idle> idle = idle_times(workloads_, side, tick);
      find_proportional(idle, side);
      if (side == &IdleSample::after) find_own_delays(idle);
    }
    for (const Workload& workload : workloads_) {
      if (is_longer_alone(workload.samples)) accuse(Sign::kAlone, workload);
    }
    for (const SeriesSamples* series : all) find_few_runs(*series);
  }

  std::vector<Shortfall> take() { return std::move(found_); }

 private:
  void accuse(Sign sign, const SeriesSamples& series, const IdleSample& example,
              std::vector<CommandId> only = {}) {
    if (accused_.insert(&series).second)
      found_.push_back({sign, &series, example, std::move(only)});
  }

  void accuse(Sign sign, const Workload& workload) {
    accuse(sign, *workload.series, *workload.samples[workload.samples.size() / 2]);
  }

  bool takes_no_time(const SeriesSamples& series) const {
    // A function on the host can return within nanoseconds.
    if (series.series->row->type == kNativeKernel) return false;
    const std::uint64_t timeless = series.timeless - std::min(series.timeless, series.excused);
    if (tick_ <= kNoTimeAtAll) return timeless >= 3 && 4 * timeless >= 3 * series.timed;
    // On a coarser clock a short kernel often reads 0, but not every time.
    if (timeless <= kEnoughLaunches || timeless < series.timed) return false;
    if (tick_ <= kUs) return true;
    // A few can all miss a tick by chance, and then launch cost must not pass for their work.
    const bool many = static_cast<std::int64_t>(timeless) * kUs >= 8 * tick_;
    const std::int64_t least_idle = std::max(4 * tick_, many ? 0 : kLaunchCost);
    return series.random.size() >= kEnoughLaunches &&
           std::ranges::all_of(series.random, [&](const IdleSample& sample) {
             return sample.idle() >= least_idle;
           });
  }

  void find_constant(std::int64_t duration, const std::vector<const SeriesSamples*>& alike) {
    Samples samples;
    std::set<std::int64_t> delays;
    for (const SeriesSamples* series : alike) {
      for (const IdleSample& sample : series->random) {
        if (!sample.start_delay) continue;
        samples.push_back(&sample);
        delays.insert(*sample.start_delay / (4 * tick_));
      }
    }
    // A simulator is as steady in everything, and a coarse clock hides small differences.
    constexpr std::size_t kVaried = 16;
    const bool rest_varies = delays.size() >= std::min(3 * samples.size() / 4, kVaried);
    if (samples.size() <= kEnoughLaunches || !rest_varies ||
        tick_ > std::max<std::int64_t>(duration / 200, 1))
      return;

    const Distribution idle = spread_of(samples, &IdleSample::idle);
    const std::int64_t least = idle.quantile(kAlways);
    const std::int64_t upper = idle.quantile(0.6);
    const bool always_idle = least >= kLaunchCost && least / 10 >= duration;
    const bool unequal_work = upper >= 2 * kLaunchCost && upper / 3 >= duration &&
                              least <= upper / 2 && idle.quantile(0.8) <= upper + upper / 4;
    if (!always_idle && !unequal_work) return;
    for (const SeriesSamples* series : alike) {
      accuse(Sign::kConstant, *series, series->random.front());
    }
  }

  void find_proportional(const std::vector<Idle>& all, Side side) {
    std::vector<const Idle*> large;
    for (const Idle& idle : all) {
      if (idle.is_large() && idle.steady_multiple) large.push_back(&idle);
      if (idle.is_large() && follows_jitter(idle, side))
        accuse(Sign::kProportional, *idle.workload);
    }
    for (const Idle* shorter : large) {
      // Among many kernels, two can be in proportion by chance. A fault shows on nearly all.
      const auto is_longer = [&](const Idle& idle) {
        return idle.workload->duration() >= shorter->workload->duration();
      };
      const auto longer_and_large = [&](const Idle& idle) {
        return is_longer(idle) && idle.is_large();
      };
      if (4 * std::ranges::count_if(all, longer_and_large) <
          3 * std::ranges::count_if(all, is_longer)) {
        continue;
      }
      for (const Idle* longer : large) {
        if (!are_in_proportion(*shorter, *longer)) continue;
        accuse(Sign::kProportional, *longer->workload);
        accuse(Sign::kProportional, *shorter->workload);
      }
    }
  }

  static bool are_in_proportion(const Idle& shorter, const Idle& longer) {
    const bool beyond_launch_cost =
        shorter.always >= kLaunchCost || (shorter.between_commands && longer.between_commands);
    return beyond_launch_cost && longer.always >= 2 * kLaunchCost &&
           longer.workload->duration() / 2 >= shorter.workload->duration() &&
           longer.always / 2 >= shorter.always && longer.multiple <= 2 * shorter.multiple &&
           shorter.multiple <= 2 * longer.multiple;
  }

  // No two runs of a real kernel take the same time. Whether the idle time shares their
  // differences.
  bool follows_jitter(const Idle& idle, Side side) const {
    if (idle.always < 5 * kLaunchCost) return false;
    const std::size_t pairs = idle.samples.size() / 2;
    std::size_t misses = 0;
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const IdleSample* shorter = idle.samples[pair];
      const IdleSample* longer = idle.samples[idle.samples.size() - pairs + pair];
      const std::int64_t more_work = duration_of(longer) - duration_of(shorter);
      const double expected = idle.multiple * static_cast<double>(more_work);
      const auto more_idle = static_cast<double>(*(longer->*side) - *(shorter->*side));
      if (more_work <= 2 * tick_ || std::abs(more_idle - expected) > expected / 2) ++misses;
    }
    // Noise of just the right size passes this about once in 5,000 times.
    return 3 * misses + 6 <= pairs;
  }

  // Only after END: a driver may rightly move buffers or wake the device before a START.
  void find_own_delays(const std::vector<Idle>& all) {
    // Longer than the scheduler, or a driver that polls on a timer, keeps the host waiting.
    constexpr std::int64_t kVeryLong = 25 * kMs;
    for (const Idle& idle : all) {
      if (!idle.watched || !idle.steady || !idle.is_large() || idle.always < 2 * kMs) continue;
      const auto is_comparable = [&](const Idle& other) {
        return &other != &idle && other.watched && other.between_commands == idle.between_commands;
      };
      // A driver may spin for a short kernel and sleep for a long one.
      const auto is_prompt = [&](const Idle& other) {
        return is_comparable(other) && other.steady && other.always <= idle.always / 6 &&
               (idle.between_commands ||
                other.workload->duration() >= idle.workload->duration() / 2);
      };
      const auto is_as_late = [&](const Idle& other) {
        return is_comparable(other) && std::abs(other.always - idle.always) <= idle.always / 8;
      };
      if (std::ranges::any_of(all, is_prompt) ||
          (idle.always >= kVeryLong && std::ranges::none_of(all, is_as_late))) {
        accuse(Sign::kOwnDelay, *idle.workload);
      }
    }
  }

  bool is_longer_alone(const Samples& samples) const {
    return std::ranges::all_of(samples,
                               [&](const IdleSample* sample) {
                                 const Launch& launch = sample->launch;
                                 const std::int64_t rest = launch.alone - launch.duration - tick_;
                                 return !launch.held && rest >= std::max(launch.duration / 2, kMs);
                               }) &&
           is_steady(
               spread_of(samples, [](const IdleSample* sample) { return sample->launch.alone; }));
  }

  void find_few_runs(const SeriesSamples& series) {
    // The durations of the runs that fill their time.
    std::vector<std::int64_t> usual;
    std::size_t usual_runs = 0;
    for (const Workload& workload : workloads_of(series, tick_)) {
      const std::int64_t duration = workload.duration();
      if (duration < std::max(2 * kLaunchCost, 8 * tick_)) continue;
      if (spread_of(workload.samples, &IdleSample::idle).median() > duration / 4) continue;
      usual.push_back(duration);
      usual_runs += workload.samples.size();
    }
    if (usual.empty() || 5 * usual_runs < 3 * series.random.size()) return;

    std::size_t short_runs = 0;
    std::size_t as_usual = 0;
    std::vector<CommandId> collapsed;
    const IdleSample* example = nullptr;
    for (const IdleSample& sample : series.shortest) {
      if (sample.launch.duration > usual.front() / 5) continue;
      ++short_runs;
      const std::int64_t room = sample.launch.duration + sample.idle();
      const auto is_near = [&](std::int64_t time) {
        return room >= time * 2 / 3 && room <= time * 3 / 2;
      };
      if (room < usual.front() * 2 / 3) continue;
      collapsed.push_back(sample.launch.id);
      if (std::ranges::none_of(usual, is_near)) continue;
      ++as_usual;
      example = &sample;
    }
    if (example == nullptr || 4 * collapsed.size() < 3 * short_runs) return;
    const bool timeless = duration_of(example) <= kNoTimeAtAll && tick_ <= kUs;
    if (2 * as_usual < collapsed.size() || (as_usual < 2 && !timeless)) return;
    // There may be more than were kept.
    if (short_runs == SeriesSamples::kShortest) collapsed.clear();
    accuse(Sign::kFewRuns, series, *example, std::move(collapsed));
  }

  std::int64_t tick_;
  std::vector<Workload> workloads_;
  std::set<const SeriesSamples*> accused_;
  std::vector<Shortfall> found_;
};

}  // namespace

std::vector<Shortfall> find_shortfalls(std::span<const SeriesSamples* const> series,
                                       std::int64_t tick) {
  return ShortfallFinder(series, std::max<std::int64_t>(tick, 1)).take();
}

}  // namespace clwitness::durations
