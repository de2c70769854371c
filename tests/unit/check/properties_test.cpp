#include <rapidcheck.h>

#include <cmath>
#include <cstdlib>

#include "tests/unit/check/scenario.h"

namespace clwitness::test {
namespace {

// Seeded, unless RC_PARAMS asks for other cases.
template <typename Property>
void expect_property(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=150 noshrink=1", 0);
  EXPECT_TRUE(rc::check(property));
}

template <typename Value>
Value one_of(std::initializer_list<Value> values) {
  return *rc::gen::resize(100, rc::gen::elementOf(std::vector(values)));
}

std::int64_t between(std::int64_t low, std::int64_t high) {
  return *rc::gen::resize(100, rc::gen::inRange(low, high));
}

Scenario random_run() {
  std::mt19937 random(between(0, 1 << 30));
  Scenario run(random());
  run.in_order = random() % 4 != 0;
  const std::int64_t length = between(1, 200);
  const auto span = [&](int orders) {
    return static_cast<std::int64_t>(std::pow(10, 2 + (random() % (100 * orders)) / 100.0));
  };
  for (std::int64_t i = 0; i < length; ++i) {
    std::vector<CommandId> wait_list;
    if (i > 0 && random() % 5 == 0) wait_list.push_back(random() % i);
    const CommandType types[] = {kNdRangeKernel, kNdRangeKernel, kWrite, kMarker};
    const CommandType type = types[random() % 4];
    run.enqueue(type, type == kMarker ? 0 : 2 * kUs + span(5), 1 + random() % 2, wait_list);
    if (random() % 8 == 0) run.sleep(span(8));
    if (random() % 3 == 0) run.finish();
  }
  run.finish();
  return run;
}

// Any epoch, drift with wander, and coarse or fractional ticks, advertised or not.
void give_honest_clock(Scenario& run) {
  const DeviceTime epoch = one_of<DeviceTime>({0, kEpoch, 1ULL << 63, -DeviceTime{5 * kMs}});
  const long double rate = 1 + between(-800, 800) * 1e-6L;
  const long double tick = one_of<long double>({1, 52, 250.0L / 3, 1000, 1e6});
  run.device.resolution = between(0, 2) == 0 ? static_cast<std::uint64_t>(tick) : 1;
  run.bend_clock([=](HostTime time, DeviceTime) {
    const long double elapsed = time * rate + 20'000 * std::sin(time * 1e-9L);
    return epoch + static_cast<DeviceTime>(std::floor(elapsed / tick) * tick);
  });
}

void spoil(Scenario& run) {
  const auto amount = one_of<std::int64_t>({40 * kUs, 3 * kMs, 7 * kSecond}) * one_of({-1, 1});
  Command& victim = run[between(0, std::ssize(run.commands))];
  switch (between(0, 5)) {
    case 0:
      return shift(victim, {kEnd, kComplete}, amount);
    case 1:
      return shift(victim, {kQueued}, amount);
    case 2:
      return shift(victim, {kQueued, kSubmit, kStart, kEnd, kComplete}, amount);
    case 3:
      return run.bend_clock([&](HostTime time, DeviceTime value) {
        return time < victim.entered ? value : value + amount;
      });
    default:
      return run.bend_clock([](HostTime time, DeviceTime) { return kEpoch + time * 3 / 125; });
  }
}

// Moves each window's ends outwards, as load on the machine does.
void widen_windows(Scenario& run) {
  std::mt19937 random(between(0, 1 << 30));
  const auto most = one_of<std::int64_t>({kUs, kMs, kSecond});
  for (Command& command : run.commands) {
    command.entered -= static_cast<std::int64_t>(random() % most);
    command.returned += static_cast<std::int64_t>(random() % most);
    command.implied_done = command.seen_done =
        std::max(command.seen_done, command.returned) + static_cast<std::int64_t>(random() % most);
  }
}

std::vector<std::pair<std::string, std::uint64_t>> accusations(const Scenario& run) {
  std::vector<std::pair<std::string, std::uint64_t>> found;
  for (const Finding& finding : run.check().findings) {
    if (finding.level != Level::kAdvice) found.emplace_back(finding.rule, finding.count);
  }
  return found;
}

TEST(Properties, AnHonestClockIsNeverAccused) {
  expect_property([] {
    Scenario run = random_run();
    give_honest_clock(run);
    RC_ASSERT(accusations(run) == decltype(accusations(run)){});
  });
}

TEST(Properties, ShiftingEitherEpochChangesNothing) {
  expect_property([] {
    Scenario run = random_run();
    spoil(run);
    const auto before = accusations(run);
    const auto device_shift = one_of<DeviceTime>({1ULL << 63, -kEpoch - 3 * kMs, 12345});
    run.bend_clock([=](HostTime, DeviceTime value) { return value + device_shift; });
    RC_ASSERT(accusations(run) == before);

    const auto host_shift = one_of<HostTime>({-(1L << 57), 1L << 57, 999});
    for (Command& command : run.commands) {
      for (HostTime* time :
           {&command.entered, &command.returned, &command.seen_done, &command.implied_done}) {
        *time += host_shift;
      }
    }
    RC_ASSERT(accusations(run) == before);
  });
}

TEST(Properties, WiderWindowsNeverTurnAPassIntoAFailure) {
  expect_property([] {
    Scenario run = random_run();
    if (between(0, 2) == 0) spoil(run);
    RC_PRE(accusations(run).empty());
    widen_windows(run);
    RC_ASSERT(accusations(run) == decltype(accusations(run)){});
  });
}

// By subtraction alone, and on the numbers that the run really holds.
void assert_witness_holds(const Finding& finding, Scenario& run) {
  const std::vector<WitnessStamp>& stamps = finding.witness.stamps;
  RC_ASSERT(stamps.size() == 2U);
  for (const WitnessStamp& stamp : stamps) {
    const Command& command = run[stamp.command.value()];
    RC_ASSERT(stamp.reading.value == command.counters[stamp.counter].value);
    RC_ASSERT(stamp.earliest <= command.entered);
    const HostTime bound = stamp.counter == kQueued ? command.returned : command.seen_done;
    RC_ASSERT(!is_known(stamp.latest) || stamp.latest >= bound);
  }
  const std::int64_t span = device_gap(stamps[0].reading.value, stamps[1].reading.value);
  RC_ASSERT(finding.witness.device_ns.value() == span);
  if (finding.rule == "counter-order" || finding.rule == "dependency-order") {
    RC_ASSERT(span < 0);
    return;
  }
  const std::int64_t drift = std::abs(span) / 100;
  const bool too_long =
      is_known(stamps[1].latest) && span - drift > stamps[1].latest - stamps[0].earliest;
  const bool too_short =
      is_known(stamps[0].latest) && span + drift < stamps[1].earliest - stamps[0].latest;
  RC_ASSERT(too_long || too_short);
}

TEST(Properties, EveryWitnessOfAProofHoldsAlone) {
  int witnesses = 0;
  expect_property([&] {
    Scenario run = random_run();
    spoil(run);
    for (const Finding& finding : run.check().findings) {
      if (finding.level != Level::kProven) continue;
      assert_witness_holds(finding, run);
      ++witnesses;
    }
  });
  EXPECT_GT(witnesses, 50);
}

}  // namespace
}  // namespace clwitness::test
