// For each rule, runs that give it and no other, and near misses that give nothing.

#include "tests/unit/check/scenario.h"
#include "tools/check/rule_pages.h"

namespace clwitness::test {
namespace {

constexpr Reading kNotAvailable{.error = -7, .state = Reading::State::kFailed};
constexpr std::uint64_t kSilent = 0;

struct RuleCase {
  std::string rule;
  std::string name;
  std::uint64_t count;  // of the finding, or kSilent
  void (*build)(Scenario& run);
  std::string says = {};
};

void steady_run(Scenario& run) { run.loop(40, kMs, kMs); }

void jump_at(Scenario& run, HostTime moment, std::int64_t amount) {
  run.bend_clock(
      [=](HostTime time, DeviceTime value) { return time < moment ? value : value + amount; });
}

void scale_clock(Scenario& run, double rate) {
  run.bend_clock([=](HostTime time, DeviceTime) {
    return kEpoch + static_cast<DeviceTime>(static_cast<double>(time) * rate);
  });
}

void coarsen(Scenario& run, std::int64_t tick) {
  run.bend_clock([=](HostTime, DeviceTime value) { return value / tick * tick; });
}

// A kernel with a copy behind it, whose START the driver takes at its SUBMIT.
void bill_waits(Scenario& run) {
  for (int i = 0; i < 4; ++i) {
    run.enqueue(kNdRangeKernel, 20 * kMs);
    Command& write = run.enqueue(kWrite, 100 * kUs);
    write.counters[kStart] = write.counters[kSubmit];
    run.finish();
  }
}

// 40 commands behind a gate of 50 ms, each with its QUEUED stamped only when it is let go.
void stamp_queued_late(Scenario& run) {
  run.enqueue(kNdRangeKernel, 50 * kMs);
  for (int i = 0; i < 40; ++i) {
    Command& command = run.enqueue(kNdRangeKernel, 200 * kUs);
    command.counters[kQueued] = command.counters[kSubmit] = command.counters[kStart];
  }
  run.finish();
}

// A kernel of 20 ms that the host saw running for all but 0.1 ms of it.
Command& watched_kernel(Scenario& run) {
  steady_run(run);
  Command& kernel = run.enqueue(kNdRangeKernel, 20 * kMs);
  kernel.running_from = device_gap(kEpoch, kernel.counters[kStart].value) + 50 * kUs;
  kernel.running_until = device_gap(kEpoch, kernel.counters[kEnd].value) - 50 * kUs;
  run.finish();
  return kernel;
}

// Kernels between two markers, the first of which may be stamped only after the kernel.
void time_by_markers(Scenario& run, bool late_first_marker) {
  for (int i = 0; i < 5; ++i) {
    Command& before = run.enqueue(kMarker, 0);
    run.enqueue(kNdRangeKernel, kMs);
    const Command& after = run.enqueue(kMarker, 0);
    run.finish();
    if (!late_first_marker) continue;
    for (const Counter counter : {kStart, kEnd, kComplete}) {
      before.counters[counter] = after.counters[counter];
    }
  }
  steady_run(run);
}

// Two kernels by turns, each waited for. The program times only the first, or only the second.
void alternate(Scenario& run, CommandId timed) {
  for (CommandId id = 0; id < 40; ++id) {
    run.kernel = id % 2 == 0 ? "first" : "second";
    run.loop(1, kMs, kMs);
    if (id % 2 != timed) continue;
    run.query(id, kStart);
    run.query(id, kEnd);
  }
}

const std::vector<RuleCase> kRuleCases = {
    {"counter-unavailable", "Error", 1,
     [](Scenario& run) {
       steady_run(run);
       run[5].counters[kSubmit] = kNotAvailable;
     },
     "SUBMIT"},
    {"counter-unavailable", "Unwritten", 1,
     [](Scenario& run) {
       steady_run(run);
       run[5].counters[kEnd] = {.state = Reading::State::kUnwritten};
     }},
    {"counter-unavailable", "NoCompleteBeforeVersion2", kSilent,
     [](Scenario& run) {
       run.device.version = "OpenCL 1.2";
       steady_run(run);
       for (Command& command : run.commands) command.counters[kComplete] = kNotAvailable;
     }},
    {"counter-unavailable", "FlagRefusedOnOneQueueOnly", kSilent,
     [](Scenario& run) {
       steady_run(run);
       run.profiling = Queue::Profiling::kRefused;
       run.enqueue(kWrite, kUs, 2).outcome = Outcome::kUntimed;
     }},

    {"counter-placeholder", "Constants", 40,
     [](Scenario& run) {
       steady_run(run);
       for (Command& command : run.commands) {
         for (const Counter counter : kAllCounters)
           command.counters[counter].value = std::min<int>(counter, 3);
       }
     },
     "0, 1, 2, 3, 3"},
    {"counter-placeholder", "ZeroOnTheFirstCommand", 1,
     [](Scenario& run) {
       steady_run(run);
       set_all(run[0], 0);
     }},
    {"counter-placeholder", "ZeroBesideLeftovers", 1,
     [](Scenario& run) {
       steady_run(run);
       run[9].counters = run[6].counters;
       run[9].counters[kQueued].value = run[9].counters[kSubmit].value = 0;
     },
     "every counter"},
    {"counter-placeholder", "AllZeroInOneBatch", 50,
     [](Scenario& run) {
       for (int i = 0; i < 50; ++i) set_all(run.enqueue(kWrite, kUs), 0);
       run.finish();
     },
     "every counter"},
    {"counter-placeholder", "ClockThatStartsAtZero", kSilent,
     [](Scenario& run) {
       steady_run(run);
       const DeviceTime first = run[0].counters[kQueued].value;
       run.bend_clock([=](HostTime, DeviceTime value) { return value - first; });
     }},

    {"counter-stale", "Recycled", 1,
     [](Scenario& run) {
       steady_run(run);
       run[20].counters = run[12].counters;
     }},
    {"counter-stale", "OneBatchSharesAllCounters", kSilent,
     [](Scenario& run) {
       for (int batch = 0; batch < 10; ++batch) {
         const CommandId first = run.commands.size();
         for (int i = 0; i < 5; ++i) run.enqueue(kNdRangeKernel, kMs);
         run.finish();
         for (CommandId id = first; id < first + 4; ++id)
           run[id].counters = run[first + 4].counters;
       }
     }},

    {"clock-rate", "AppleTicks", 40,
     [](Scenario& run) {
       steady_run(run);
       scale_clock(run, 3.0 / 125);
     },
     "125/3"},
    {"clock-rate", "Picoseconds", 40,
     [](Scenario& run) {
       steady_run(run);
       scale_clock(run, 1000);
     },
     "1/1000"},
    {"clock-rate", "TwoPercent", 40,
     [](Scenario& run) {
       steady_run(run);
       scale_clock(run, 1.02);
     },
     "fast"},
    {"clock-rate", "HonestDrift", kSilent,
     [](Scenario& run) {
       run.loop(40, kMs, kSecond);
       scale_clock(run, 1.0009);
     }},
    {"clock-rate", "WallTimeIs42TimesBusyTime", kSilent,
     [](Scenario& run) { run.loop(40, 3 * kMs, 122 * kMs); }},

    {"clock-step", "Forward", 1,
     [](Scenario& run) {
       steady_run(run);
       jump_at(run, run[20].entered, kMs);
     },
     "forward"},
    {"clock-step", "BackInsideAKernel", 1,
     [](Scenario& run) {
       steady_run(run);
       jump_at(run, run[20].entered + kMs / 2, -kSecond);
     },
     "back"},
    {"clock-step", "Wrap", 1,
     [](Scenario& run) {
       steady_run(run);
       jump_at(run, run[39].entered, -(1L << 32));
     },
     "2^32"},
    {"clock-step", "TwoClocks", 40,
     [](Scenario& run) {
       steady_run(run);
       for (Command& command : run.commands) shift(command, {kQueued, kSubmit}, 90 * kSecond);
     },
     "another clock"},
    {"clock-step", "SteppedSystemClock", kSilent,
     [](Scenario& run) {
       run.snapshot();
       steady_run(run);
       run.snapshot(-5 * kSecond);
       jump_at(run, run[20].entered + kMs / 2, -5 * kSecond);
     }},
    {"clock-step", "ResetAfterSuspend", kSilent,
     [](Scenario& run) {
       run.snapshot();
       steady_run(run);
       run.snapshot(0, 60 * kSecond);
       steady_run(run);
       jump_at(run, run[30].entered, -6000 * kSecond);
     }},

    {"clock-stops-when-idle", "EverySpell", 9,
     [](Scenario& run) {
       run.loop(10, 5 * kMs, 50 * kMs);
       for (Command& command : run.commands) {
         shift(command, {kQueued, kSubmit, kStart, kEnd, kComplete},
               -49 * kMs * static_cast<std::int64_t>(command.id));
       }
     }},
    {"clock-stops-when-idle", "LongPauses", kSilent,
     [](Scenario& run) { run.loop(10, 5 * kMs, 600 * kSecond); }},

    {"counter-order", "StartBeforeSubmit", 1,
     [](Scenario& run) {
       steady_run(run);
       shift(run[7], {kStart}, -337 * kUs);
     },
     "START comes before"},
    {"counter-order", "WithinOneTick", kSilent,
     [](Scenario& run) {
       run.device.resolution = 1000;
       steady_run(run);
       shift(run[7], {kComplete}, -1000);
     }},

    {"outside-host-window", "LateEnd", 1,
     [](Scenario& run) {
       steady_run(run);
       shift(run[7], {kEnd, kComplete}, 80 * kMs);
     }},
    {"outside-host-window", "StretchedKernelsBetweenHonestMarkers", 4,
     [](Scenario& run) {
       time_by_markers(run, false);
       for (CommandId id = 1; id < 15; id += 3) shift(run[id], {kEnd, kComplete}, 2 * kMs);
       // The host saw the first so late that its END fits.
       for (CommandId id = 0; id < 3; ++id) run[id].seen_done += kSecond;
     }},
    {"outside-host-window", "BadFirstCommand", 1,
     [](Scenario& run) {
       steady_run(run);
       shift(run[0], {kQueued, kSubmit, kStart, kEnd, kComplete}, kSecond);
     }},
    {"outside-host-window", "BadCommandAfterAPause", 1,
     [](Scenario& run) {
       steady_run(run);
       run.sleep(kSecond);
       steady_run(run);
       shift(run[40], {kQueued, kSubmit, kStart, kEnd, kComplete}, 5 * kMs);
     }},
    {"outside-host-window", "SlightlyLateEndOfALongKernel", 1,
     [](Scenario& run) {
       run.loop(8, kSecond);
       shift(run[3], {kEnd, kComplete}, kMs);
     }},
    {"outside-host-window", "QueuedStampedLate", 40,
     [](Scenario& run) {
       steady_run(run);
       stamp_queued_late(run);
       steady_run(run);
     },
     "QUEUED"},
    {"outside-host-window", "TooShortButInside", kSilent,
     [](Scenario& run) {
       steady_run(run);
       shift(run[7], {kEnd, kComplete}, -kMs / 2);
     }},

    {"timer-timebase", "Offset", 2,
     [](Scenario& run) {
       run.read_timer(kSecond);
       steady_run(run);
       run.read_timer(kSecond);
     }},
    {"timer-timebase", "SameClock", kSilent,
     [](Scenario& run) {
       run.read_timer();
       steady_run(run);
       run.read_timer();
     }},

    {"wait-billed-as-work", "StartAtSubmit", 4, bill_waits, "WRITE_BUFFER"},
    {"wait-billed-as-work", "OutOfOrderQueue", kSilent,
     [](Scenario& run) {
       run.in_order = false;
       for (int i = 0; i < 8; ++i) {
         Command& kernel = run.enqueue(kNdRangeKernel, 20 * kMs);
         kernel.counters[kStart] = kernel.counters[kSubmit];
       }
       run.finish();
       steady_run(run);
     }},

    {"dependency-order", "EarlyMarker", 1,
     [](Scenario& run) {
       run.enqueue(kNdRangeKernel, 9 * kMs);
       shift(run.enqueue(kMarker, 0), {kStart, kEnd, kComplete}, -8 * kMs);
       run.finish();
       steady_run(run);
     },
     "MARKER"},
    {"dependency-order", "WaitListIgnored", 1,
     [](Scenario& run) {
       run.enqueue(kNdRangeKernel, 9 * kMs);
       shift(run.enqueue(kWrite, kMs, 2, {0}), {kStart, kEnd, kComplete}, -8 * kMs);
       run.finish();
       steady_run(run);
     },
     "WRITE_BUFFER"},
    {"dependency-order", "MarkerThatOnlyStartsEarly", kSilent,
     [](Scenario& run) {
       run.enqueue(kNdRangeKernel, 9 * kMs);
       shift(run.enqueue(kMarker, 0), {kStart}, -8 * kMs);
       run.finish();
       steady_run(run);
     }},

    {"markers-too-close", "FirstStampedWithTheSecond", 5,
     [](Scenario& run) { time_by_markers(run, true); }, "MARKER"},
    {"markers-too-close", "AroundTheirKernel", kSilent,
     [](Scenario& run) { time_by_markers(run, false); }},

    {"markers-too-close", "EnqueuedByRacingThreads", kSilent,
     [](Scenario& run) {
       time_by_markers(run, true);
       for (CommandId id = 1; id < 15; id += 3) run[id].entered = run[id - 1].entered;
     }},

    {"duration-too-short", "FivePercent", 1,
     [](Scenario& run) {
       shift(watched_kernel(run), {kEnd, kComplete}, -kMs);
     }},
    {"duration-too-short", "WithinTheDrift", kSilent,
     [](Scenario& run) {
       shift(watched_kernel(run), {kEnd, kComplete}, -200 * kUs);
     }},

    {"duration-collapsed", "NoTime", 12,
     [](Scenario& run) {
       run.loop(12, 20 * kMs);
       for (Command& command : run.commands)
         command.counters[kComplete] = command.counters[kEnd] = command.counters[kStart];
     }},
    {"duration-collapsed", "LateWaits", kSilent,
     [](Scenario& run) {
       for (int i = 0; i < 12; ++i) {
         run.enqueue(kNdRangeKernel, 5 * kUs);
         run.sleep(30 * kMs);
         run.finish();
       }
     }},

    {"resolution-untrue", "Milliseconds", 400,
     [](Scenario& run) {
       run.loop(400, 100 * kUs, 200 * kUs);
       coarsen(run, kMs);
     },
     "1.00 ms"},
    {"resolution-untrue", "AsAdvertised", kSilent,
     [](Scenario& run) {
       run.device.resolution = kMs;
       run.loop(400, 100 * kUs, 200 * kUs);
       coarsen(run, kMs);
     }},

    {"query-without-profiling", "ForcedQueue", 1,
     [](Scenario& run) {
       run.profiling = Queue::Profiling::kForced;
       steady_run(run);
       run.query(39, kStart, kNotAvailable);
       run.query(39, kEnd, kNotAvailable);
     }},
    {"query-without-profiling", "AskedFor", kSilent,
     [](Scenario& run) {
       steady_run(run);
       run.query(39, kEnd);
     }},

    {"query-before-complete", "NoWait", 1,
     [](Scenario& run) {
       run.query(run.enqueue(kWrite, kMs).id, kEnd, kNotAvailable);
       run.finish();
       steady_run(run);
     }},
    {"query-before-complete", "OverThoughNotWaitedFor", kSilent,
     [](Scenario& run) {
       run.enqueue(kWrite, kMs);
       run.sleep(9 * kMs);
       run.query(0, kEnd);
       run.finish();
       steady_run(run);
     }},

    {"last-event-only", "OfThree", 1,
     [](Scenario& run) {
       steady_run(run);
       for (int i = 0; i < 3; ++i) run.enqueue(kNdRangeKernel, kMs);
       run.finish();
       run.query(42, kStart);
       run.query(42, kEnd);
     }},
    {"last-event-only", "AfterAnotherKernel", 20, [](Scenario& run) { alternate(run, 1); }},
    {"last-event-only", "BeforeAnotherKernel", kSilent, [](Scenario& run) { alternate(run, 0); }},
    {"last-event-only", "FirstStartToLastEnd", kSilent,
     [](Scenario& run) {
       steady_run(run);
       for (int i = 0; i < 3; ++i) run.enqueue(kNdRangeKernel, kMs);
       run.finish();
       run.query(40, kStart);
       run.query(42, kStart);
       run.query(42, kEnd);
     }},
};

class Rules : public testing::TestWithParam<RuleCase> {};

TEST_P(Rules, GiveTheirFindingAndNoOther) {
  const RuleCase& expected = GetParam();
  for (std::uint32_t seed = 1; seed <= 5; ++seed) {
    SCOPED_TRACE(seed);
    Scenario run(seed);
    expected.build(run);
    const FileVerdict verdict = run.check();
    if (expected.count == kSilent) {
      EXPECT_EQ(rules_of(verdict), std::vector<std::string>{});
      EXPECT_EQ(verdict.devices[0].verdict, Verdict::kClean);
      continue;
    }
    ASSERT_EQ(rules_of(verdict), std::vector{expected.rule});
    const Finding& finding = verdict.findings[0];
    EXPECT_EQ(finding.count, expected.count);
    EXPECT_EQ(finding.level, rule_page(expected.rule).level);
    EXPECT_NE(finding.message.find(expected.says), std::string::npos) << finding.message;
    EXPECT_FALSE(finding.witness.argument.empty());
  }
}

INSTANTIATE_TEST_SUITE_P(, Rules, testing::ValuesIn(kRuleCases), [](const auto& instance) {
  std::string name = instance.param.rule + "_" + instance.param.name;
  std::ranges::replace(name, '-', '_');
  return name;
});

// This rule only ever follows another, so it has no place in the table above.
TEST(DiscreditedCounterRead, NamesWhatTheProgramComputedFromTheWrongCommandAlone) {
  for (const CommandId read : {7, 8}) {
    Scenario run;
    steady_run(run);
    run[7].counters[kComplete].value = run[7].counters[kEnd].value =
        run[7].counters[kStart].value + 80 * kMs;
    run.query(read, kStart);
    run.query(read, kEnd);
    const FileVerdict verdict = run.check();
    ASSERT_EQ(verdict.findings.size(), read == 7 ? 2 : 1);
    if (read != 7) continue;
    EXPECT_EQ(verdict.findings[1].rule, "discredited-counter-read");
    EXPECT_NE(verdict.findings[1].witness.argument.find("END - START = 80000000 ns"),
              std::string::npos);
  }
}

TEST(Registry, EveryRuleHasAPageACaseThatFiresAndANearMiss) {
  for (const RulePage* page : rule_pages()) {
    SCOPED_TRACE(page->id);
    for (const auto text :
         {page->summary, page->specification, page->proof, page->consequence, page->remedy}) {
      EXPECT_TRUE(text.ends_with('.'));
    }
    if (page->scope == RulePage::Scope::kProgram) continue;
    for (const bool fires : {true, false}) {
      EXPECT_TRUE(std::ranges::any_of(kRuleCases, [&](const RuleCase& rule_case) {
        return rule_case.rule == page->id && (rule_case.count != kSilent) == fires;
      }));
    }
  }
}

}  // namespace
}  // namespace clwitness::test
