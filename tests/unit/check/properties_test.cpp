#include <rapidcheck.h>

#include <cmath>
#include <cstdlib>

#include "tests/unit/check/scenario.h"
#include "tools/proof/verify.h"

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

// They wait for nothing that came before them.
void add_random_commands(Scenario& run) {
  std::mt19937 random(between(0, 1 << 30));
  const CommandId first = run.commands.size();
  const std::int64_t length = between(1, 200);
  const auto span = [&](int orders) {
    return static_cast<std::int64_t>(std::pow(10, 2 + (random() % (100 * orders)) / 100.0));
  };
  for (std::int64_t i = 0; i < length; ++i) {
    std::vector<CommandId> wait_list;
    if (i > 0 && random() % 5 == 0) wait_list.push_back(first + random() % i);
    const CommandType types[] = {kNdRangeKernel, kNdRangeKernel, kWrite, kMarker};
    const CommandType type = types[random() % 4];
    run.kernel = random() % 4 == 0 ? "rare" : "step";
    run.enqueue(type, type == kMarker ? 0 : 2 * kUs + span(5), 1 + random() % 2, wait_list);
    if (random() % 8 == 0) run.sleep(span(8));
    if (random() % 3 == 0) run.finish();
  }
  run.finish();
}

Scenario random_run() {
  Scenario run(between(0, 1 << 30));
  run.in_order = between(0, 4) != 0;
  add_random_commands(run);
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

enum class Fault : std::uint8_t { kEndMoved, kQueuedMoved, kAllMoved, kZeros, kJump, kWrongUnit };

// A fault of the clock spares the commands before `first`.
void inflict(Fault fault, std::int64_t amount, Command& victim, Scenario& run,
             CommandId first = 0) {
  const auto bend = [&](auto change) {
    for (CommandId id = first; id < run.commands.size(); ++id) {
      for (Reading& reading : run[id].counters) {
        if (reading.value != 0) reading.value = change(device_gap(kEpoch, reading.value)) + kEpoch;
      }
    }
  };
  switch (fault) {
    case Fault::kEndMoved:
      return shift(victim, {kEnd, kComplete}, amount);
    case Fault::kQueuedMoved:
      return shift(victim, {kQueued}, amount);
    case Fault::kAllMoved:
      return shift(victim, {kQueued, kSubmit, kStart, kEnd, kComplete}, amount);
    case Fault::kZeros:
      return set_all(victim, 0);
    case Fault::kJump:
      return bend([&](HostTime time) { return time < victim.entered ? time : time + amount; });
    case Fault::kWrongUnit:
      return bend([](HostTime time) { return time * 3 / 125; });
  }
}

// One fault, among the commands from `first` on.
void spoil(Scenario& run, CommandId first = 0) {
  const auto amount = one_of<std::int64_t>({40 * kUs, 3 * kMs, 7 * kSecond}) * one_of({-1, 1});
  Command& victim = run[between(first, std::ssize(run.commands))];
  inflict(static_cast<Fault>(between(0, 6)), amount, victim, run, first);
}

void spoil_up_to(int faults, Scenario& run) {
  for (std::int64_t left = between(1, faults + 1); left > 0; --left) spoil(run);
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
    RC_PRE(std::ranges::none_of(run.commands, [](const Command& command) {
      return is_blank(command.counters[kEnd].value);
    }));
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

TEST(Properties, CommandsWithAnotherFaultNeverLowerAVerdict) {
  expect_property([] {
    Scenario run = random_run();
    spoil_up_to(2, run);
    const Verdict before = run.check().devices[0].verdict;
    RC_PRE(before >= Verdict::kSuspect);
    const CommandId first = run.commands.size();
    add_random_commands(run);
    spoil(run, first);
    RC_ASSERT(run.check().devices[0].verdict >= before);
  });
}

// Rounds of one batch on each of two queues. Returns the commands, batch by batch.
std::vector<CommandId> add_batches(Scenario& run, int length, bool interleaved) {
  constexpr int kRounds = 12;
  std::vector<CommandId> ids(2L * kRounds * length);
  for (int round = 0; round < kRounds; ++round) {
    for (int i = 0; i < 2 * length; ++i) {
      const int queue = interleaved ? i % 2 : i / length;
      const int place = interleaved ? i / 2 : i % length;
      ids[(2 * round + queue) * length + place] = run.enqueue(kNdRangeKernel, kMs, 1 + queue).id;
    }
    run.finish();
  }
  return ids;
}

TEST(Properties, InterleavingQueuesChangesNothing) {
  expect_property([] {
    const auto length = static_cast<int>(between(2, 8));
    const bool batches_share_counters = between(0, 2) == 0;
    using Plan = std::pair<Fault, std::int64_t>;
    std::vector<Plan> faults(between(0, 4));
    for (auto& [fault, victim] : faults) {
      fault = one_of({Fault::kEndMoved, Fault::kQueuedMoved, Fault::kAllMoved, Fault::kZeros,
                      Fault::kWrongUnit});
      // A batch that moves at either end of the run is a jump, unless the other queue refutes it.
      victim = between(2L * length, 22L * length);
    }
    const auto amount = 7 * kSecond * one_of({-1, 1});
    const auto build = [&](bool interleaved) {
      Scenario run;
      const std::vector<CommandId> ids = add_batches(run, length, interleaved);
      const auto stamped = [&](std::size_t i) -> Command& {
        return run[ids[batches_share_counters ? i - i % length + length - 1 : i]];
      };
      for (const auto& [fault, victim] : faults) inflict(fault, amount, stamped(victim), run);
      for (std::size_t i = 0; i < ids.size(); ++i) run[ids[i]].counters = stamped(i).counters;
      return run;
    };
    const Scenario apart = build(false);
    const Scenario mixed = build(true);
    RC_ASSERT(mixed.check().devices[0].verdict == apart.check().devices[0].verdict);
    // Naming a wrong unit among other faults takes a majority of readings, so it may differ.
    if (faults.size() > 1 && std::ranges::count(faults, Fault::kWrongUnit, &Plan::first) > 0)
      return;
    RC_ASSERT(accusations(mixed) == accusations(apart));
  });
}

// By subtraction alone, and on the numbers that the run really holds.
void assert_witness_holds(const Finding& finding, Scenario& run, double unit) {
  const std::vector<WitnessStamp>& stamps = finding.witness.stamps;
  RC_LOG() << finding.rule << ": " << finding.witness.argument << '\n';
  RC_ASSERT(stamps.size() == 2U);
  for (const WitnessStamp& stamp : stamps) {
    const Command& command = run[stamp.command.value()];
    RC_ASSERT(stamp.reading.value == command.counters[stamp.counter].value);
    RC_ASSERT(stamp.earliest <= command.entered);
    const HostTime bound = stamp.counter == kQueued ? command.returned : command.seen_done;
    RC_ASSERT(!is_known(stamp.latest) || stamp.latest >= bound);
  }
  const std::int64_t counts = device_gap(stamps[0].reading.value, stamps[1].reading.value);
  RC_ASSERT(finding.witness.device_ns.value() == counts);
  const auto span = static_cast<std::int64_t>(static_cast<double>(counts) * unit);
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
    spoil_up_to(3, run);
    const FileVerdict verdict = run.check();
    for (const Finding& finding : verdict.findings) {
      if (finding.level != Level::kProven) continue;
      RC_ASSERT(verify(finding.witness.contradiction.value()));
      // Once a wrong unit is proven, the other witnesses count in the right one.
      assert_witness_holds(finding, run, finding.factor ? 1 : verdict.devices[0].clock.scale);
      ++witnesses;
    }
  });
  EXPECT_GT(witnesses, 50);
}

// Lies that move START and END wherever they like, on some or all commands.
TEST(Property, EveryBoundAndPercentageHoldsTheTruth) {
  int confirmed = 0;
  expect_property([&] {
    Scenario run = random_run();
    run.kernel = "alone";
    run.loop(static_cast<int>(between(1, 20)), between(kUs, kMs));
    std::map<std::pair<CommandType, std::string>, double> truths;
    std::mt19937 random(between(0, 1 << 30));
    const auto factor = one_of<double>({0, 0.1, 0.5, 0.95, 1, 1, 1.05, 2, 10});
    const auto one_in = one_of({1, 3, 20});
    const Counter moved = one_of({kStart, kEnd});
    for (Command& command : run.commands) {
      const auto truth = device_gap(command.counters[kStart].value, command.counters[kEnd].value);
      truths[{command.shape->type, command.shape->name}] += static_cast<double>(truth);
      const auto more = static_cast<std::int64_t>(static_cast<double>(truth) * (factor - 1));
      if (random() % one_in == 0) shift(command, {moved}, moved == kEnd ? more : -more);
    }
    for (const DurationRow& row : run.check().durations) {
      const Total& total = row.total.all;
      const double truth = truths.at({row.kind.type, row.kind.name});
      RC_ASSERT(truth <= total.at_most().value());
      if (total.state() != DurationState::kConfirmed) continue;
      ++confirmed;
      RC_ASSERT(total.excess().value() <= 0.25);
      RC_ASSERT(truth <= total.time().value() * (1 + total.excess().value()) + 1);
    }
  });
  EXPECT_GT(confirmed, 30);
}

}  // namespace
}  // namespace clwitness::test
