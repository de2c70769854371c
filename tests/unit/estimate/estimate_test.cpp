#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "tools/timing/timings.h"
#include "tools/timing/total.h"

namespace clwitness {
namespace {

constexpr int kBatch = 20;
constexpr int kBatches = 1000;

// A loop of batches on one queue, each of which is timed by a chance, and otherwise only counted.
class SampledLoop {
 public:
  using Durations = std::function<double(int launch)>;

  // `stretch` multiplies the duration of a launch that is timed.
  SampledLoop(unsigned seed, const Durations& typical, double stretch = 1) : random_(seed) {
    table_.info.devices.emplace_back();
    table_.info.regions.push_back({"second half"});
    Shape shape{.queue = {.id = 1}, .name = "kernel"};
    const Shape& counted = table_.intern(shape);
    shape.event = Shape::Event::kAdded;
    const Shape& timed = table_.intern(shape);

    HostTime last_batch = 0;
    for (int batch = 0; batch < kBatches; ++batch) {
      // As under a budget, the chance follows the time that the batch before took.
      const double chance = batch < 10 ? 1 : std::min(static_cast<double>(last_batch) / 2e6, 1.0);
      const bool chosen = uniform() < chance;
      const RegionId region = batch < kBatches / 2 ? 0 : 1;
      const HostTime began = now_;
      for (int launch = batch * kBatch; launch < (batch + 1) * kBatch; ++launch) {
        const double duration = typical(launch) * (0.7 + 0.6 * uniform());
        truth[region] += duration;
        if (chosen) add(timed, region, std::llround(duration * stretch), chance);
        now_ += std::llround(duration * (chosen ? stretch : 1));
      }
      if (uniform() < 0.01 && stretch == 1) now_ += 1'000'000;  // a busy host
      if (!chosen) table_.skipped.push_back({&counted, kBatch, 0, region, 0, now_});
      table_.info.commands.untimed += chosen ? 0 : kBatch;
      table_.clusters.push_back({0, began, now_, 0, true, 1});
      last_batch = now_++ - began;
    }
    table_.info.end = now_;
    timings_.emplace(table_, devices_, std::span<const Finding>());
  }

  Total total(RegionId region) const {
    Tally tally;
    timings_->for_each_by_queue([&](CommandId id, const Timing& timing) {
      if (table_.commands.region[id] == region) tally.add(timing);
    });
    timings_->estimator().for_each_counted([&](const Skipped& skipped, const Timing& timing) {
      if (skipped.region == region) tally.add(timing);
    });
    return tally.total();
  }
  double weights() const {
    double sum = 0;
    timings_->for_each_by_queue([&](CommandId, const Timing& timing) { sum += timing.weight; });
    return sum;
  }
  HostTime elapsed() const { return now_; }

  std::array<double, 2> truth{};  // by region

 private:
  double uniform() { return static_cast<double>(random_()) * 0x1p-32; }

  void add(const Shape& shape, RegionId region, HostTime duration, double chance) {
    Command command{.shape = &shape, .outcome = Outcome::kTimed, .region = region};
    command.entered = command.returned = now_;
    command.seen_done = command.implied_done = now_ + duration;
    const auto start = static_cast<DeviceTime>(now_ + 1'000'000);
    command.counters[kStart] = {.value = start, .state = Reading::State::kValue};
    command.counters[kEnd] = {.value = start + duration, .state = Reading::State::kValue};
    table_.commands.odds.set(table_.add(command), std::lround(16 / chance - 16));
  }

  std::mt19937 random_;
  HostTime now_ = 0;
  Table table_;
  std::vector<DeviceVerdict> devices_{1};
  std::optional<Timings> timings_;
};

const std::pair<const char*, SampledLoop::Durations> kPatterns[] = {
    {"steady", [](int) { return 4000; }},
    {"periodic", [](int launch) { return launch % 100 == 0 ? 1e6 : 4000; }},
    {"bursty", [](int launch) { return launch % 4000 < 60 ? 2e6 : 4000; }},
    {"slowing", [](int launch) { return launch < 19'800 ? 4000 : 2e6; }},
    {"drifting", [](int launch) { return 3000 + launch / 2; }},
};

TEST(Estimator, IsNearTheTruthAndInsideItsErrorInEachRegion) {
  for (const auto& [name, durations] : kPatterns) {
    constexpr int kSeeds = 10;
    int near = 0;
    int inside = 0;
    for (int seed = 0; seed < kSeeds; ++seed) {
      const SampledLoop loop(seed, durations);
      EXPECT_NEAR(loop.weights(), kBatch * kBatches, 1) << name;
      for (const RegionId region : {0, 1}) {
        const Total total = loop.total(region);
        EXPECT_EQ(total.count, kBatch * kBatches / 2);
        const double miss = std::abs(*total.time() - loop.truth[region]);
        near += miss < 0.15 * loop.truth[region] ? 1 : 0;
        inside += miss <= total.estimate_error() ? 1 : 0;
      }
    }
    EXPECT_GE(near, 2 * kSeeds - 1) << name;
    EXPECT_GE(inside, 2 * kSeeds - 1) << name;
  }
}

TEST(Estimator, StatesASmallErrorForASteadyKernel) {
  const Total total = SampledLoop(1, kPatterns[0].second).total(1);
  EXPECT_LT(total.estimate_error(), 0.5 * *total.time());
}

TEST(Estimator, NeverExceedsTheTimeThatPassed) {
  const SampledLoop loop(1, kPatterns[0].second, 1.9);
  EXPECT_LE(*loop.total(0).time() + *loop.total(1).time(), loop.elapsed());
}

}  // namespace
}  // namespace clwitness
