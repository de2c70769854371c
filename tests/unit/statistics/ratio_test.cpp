#include "tools/statistics/ratio.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <random>

namespace clwitness {
namespace {

constexpr int kTrials = 1000;
// The most that a row ever gets: there are a kernel and two totals, each with two measures.
constexpr double kRowRisk = kComparisonRisk / 6;

// A machine whose runs have heavy tails, are now and then disturbed, and may get steadily slower.
struct Machine {
  double spread = 0.02;
  double disturbed = 0;
  double drift = 0;  // a run
  std::mt19937 dice{1};

  double run(double time, std::size_t place) {
    double noise = spread * std::student_t_distribution<>(3)(dice);
    if (std::bernoulli_distribution(disturbed)(dice))
      noise += std::exponential_distribution<>(2)(dice);
    return time * std::exp(noise + drift * static_cast<double>(place));
  }

  // All of A, then all of B.
  RatioEstimate one_after_the_other(std::size_t in_a, std::size_t in_b, double ratio) {
    std::array<Series, 2> sides;
    for (std::size_t place = 0; place < in_a + in_b; ++place) {
      Series& side = sides[place < in_a ? 0 : 1];
      side.times.push_back(run(place < in_a ? 1e6 : 1e6 * ratio, place));
      side.places.push_back(static_cast<double>(place));
    }
    return ratio_of_series(sides[0], sides[1], kRowRisk);
  }

  RatioEstimate by_turns(double ratio, std::size_t most_pairs) {
    std::array<std::vector<double>, 2> times;
    for (std::size_t pair = 1;; ++pair) {
      const std::size_t first = dice() % 2;
      times[0].push_back(run(1e6, 2 * pair + first));
      times[1].push_back(run(1e6 * ratio, 2 * pair + 1 - first));
      if (!is_look(pair) && pair < most_pairs) continue;
      const RatioEstimate found = ratio_of_pairs(times[0], times[1], kRowRisk / kLooks);
      if (found.shift(kDefaultThreshold) != Shift::kUndecided || pair == most_pairs) return found;
    }
  }
};

const Machine kMachines[] = {
    {}, {.disturbed = 0.1}, {.disturbed = 0.1, .drift = 0.01}, {.spread = 0.005, .drift = 0.02}};

TEST(Ratio, IdenticalSidesPassAndTheIntervalHoldsTheTruth) {
  for (Machine machine : kMachines) {
    for (const auto& [in_a, in_b] : {std::pair(3, 3), {4, 4}, {5, 5}, {10, 10}, {20, 4}, {5, 1}}) {
      // Nothing can tell a lone run that was disturbed from a slower one.
      if (in_b == 1 && machine.disturbed > 0) continue;
      int alarms = 0;
      int misses = 0;
      for (int trial = 0; trial < kTrials; ++trial) {
        const RatioEstimate found = machine.one_after_the_other(in_a, in_b, 1);
        alarms += found.shift(kDefaultThreshold) == Shift::kSlower;
        misses += found.low > 1 || found.high < 1;
      }
      std::printf("%d and %d runs, disturbed %.1f, drift %.2f: %.2f%% alarms, %.2f%% misses\n",
                  in_a, in_b, machine.disturbed, machine.drift, 100.0 * alarms / kTrials,
                  100.0 * misses / kTrials);
      EXPECT_LT(alarms, 0.02 * kTrials) << in_a << " and " << in_b;
      EXPECT_LE(misses, kComparisonRisk * kTrials) << in_a << " and " << in_b;
    }
  }
}

TEST(Ratio, RepeatedLooksKeepTheRisk) {
  constexpr int kExperiments = 150;
  for (Machine machine : kMachines) {
    int misses = 0;
    int found_slower = 0;
    for (int trial = 0; trial < kExperiments; ++trial) {
      const RatioEstimate same = machine.by_turns(1, 120);
      misses += same.low > 1 || same.high < 1;
      found_slower += machine.by_turns(1.04, 120).shift(kDefaultThreshold) == Shift::kSlower;
    }
    EXPECT_LE(misses, kComparisonRisk * kExperiments);
    EXPECT_GE(found_slower, 0.9 * kExperiments);
  }
}

TEST(Ratio, ADisturbedRunHidesNothing) {
  for (const std::size_t runs : {4, 5, 8}) {
    Series a;
    Series b;
    for (std::size_t run = 0; run < runs; ++run) {
      a.times.push_back((run == 1 ? 5e6 : 1e6) + 3e3 * static_cast<double>(run % 3));
      b.times.push_back(2.13e6 + 5e3 * static_cast<double>(run % 4));
    }
    const RatioEstimate found = ratio_of_series(a, b, kComparisonRisk / 20);
    EXPECT_EQ(found.shift(kDefaultThreshold), Shift::kSlower);
    EXPECT_NEAR(found.ratio, 2.13, 0.02);
  }
}

TEST(Ratio, TheFourVerdicts) {
  const auto shift = [](double ratio, double low, double high) {
    return RatioEstimate{ratio, low, high}.shift(0.02);
  };
  EXPECT_EQ(shift(1.03, 1.001, 1.06), Shift::kSlower);
  EXPECT_EQ(shift(0.97, 0.94, 0.999), Shift::kFaster);
  EXPECT_EQ(shift(1.01, 1.005, 1.015), Shift::kUnchanged);
  EXPECT_EQ(shift(1.015, 1.005, 1.025), Shift::kUndecided);
  EXPECT_EQ(shift(1.5, 0.99, 2.3), Shift::kUndecided);
}

TEST(Ratio, TheAdvisedNumberOfRunsSettlesIt) {
  Machine machine{.spread = 0.04};
  int advised = 0;
  int settled = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const RatioEstimate first = machine.one_after_the_other(8, 8, 1.06);
    const std::optional runs = first.runs_to_decide(kDefaultThreshold);
    if (first.shift(kDefaultThreshold) != Shift::kUndecided || !runs || *runs > 200) continue;
    ++advised;
    settled += machine.one_after_the_other(*runs, *runs, first.ratio).shift(kDefaultThreshold) !=
               Shift::kUndecided;
  }
  ASSERT_GT(advised, 50);
  EXPECT_GT(settled, advised * 2 / 3);
}

}  // namespace
}  // namespace clwitness
