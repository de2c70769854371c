#include "tools/proof/verify.h"

#include <gtest/gtest.h>

namespace clwitness::test {
namespace {

WitnessStamp stamp_at(Counter counter, DeviceTime value, HostTime earliest, HostTime latest) {
  return {.command = 1,
          .counter = counter,
          .reading = {.value = value, .state = Reading::State::kValue},
          .earliest = earliest,
          .latest = latest};
}

constexpr Tolerance kFineClock = {.tick_ns = 1};

// The claim verifies, and no longer does after any one of the changes.
template <typename Claim>
void expect_only_as_it_is(const Claim& claim, std::vector<void (*)(Claim&)> changes) {
  EXPECT_TRUE(verify(claim));
  for (std::size_t index = 0; index < changes.size(); ++index) {
    Claim changed = claim;
    changes[index](changed);
    EXPECT_FALSE(verify(changed)) << "change " << index;
  }
}

TEST(Verify, RefusesAnOverrunThatAnHonestClockCouldGive) {
  expect_only_as_it_is<OutsideWindow>(
      {stamp_at(kStart, 5000, 0, 1000), stamp_at(kEnd, 6100, 0, 1000), kFineClock},
      {[](auto& claim) { claim.second.reading.value = 6010; },
       [](auto& claim) { claim.second.latest = kNoTime; },
       [](auto& claim) { claim.first.reading.state = Reading::State::kUnwritten; },
       [](auto& claim) { claim.tolerance.tick_ns = 50; },
       [](auto& claim) { claim.tolerance.tick_ns = 0; },
       [](auto& claim) { claim.tolerance.drift_ppm = 100; },
       [](auto& claim) { claim.tolerance.disturbance_ns = 100; }});
}

TEST(Verify, RefusesAnOrderThatNothingRequires) {
  expect_only_as_it_is<WrongOrder>(
      {stamp_at(kStart, 900, 0, 1000), stamp_at(kEnd, 800, 0, 1000), {}, kFineClock},
      {[](auto& claim) { claim.later.reading.value = 899; },
       [](auto& claim) { claim.later.command = 2; },
       [](auto& claim) { claim.later.counter = kSubmit; },
       [](auto& claim) { claim.reason = WrongOrder::Reason::kWaitList; }});
}

TEST(Verify, RefusesADurationThatCoversTheHandshake) {
  expect_only_as_it_is<DurationBelowBound>(
      {stamp_at(kStart, 5000, 0, 100), stamp_at(kEnd, 5500, 1100, 2000), kFineClock},
      {[](auto& claim) { claim.end.reading.value = 5995; },
       [](auto& claim) { claim.end.command = 2; }});
}

TEST(Verify, RefusesWhatIsOnlyASuspicion) {
  EXPECT_FALSE(verify(MissingCounter{stamp_at(kEnd, 1, 0, 9)}));
  EXPECT_FALSE(verify(ChangedCounter{stamp_at(kEnd, 1, 0, 9), stamp_at(kEnd, 1, 0, 9)}));
  EXPECT_FALSE(verify(OverlappingWork{.total_ns = 1000, .around_ns = 1}));
}

TEST(Verify, RefusesAnEndorsementThatItsTermsDoNotBearOut) {
  expect_only_as_it_is<Endorsement>(
      {.total = 1000, .at_most = 1020, .uncertain = 10, .within_ppm = 20'000},
      {[](auto& claim) { claim.at_most = 1021; }, [](auto& claim) { claim.at_most = 979; },
       [](auto& claim) { claim.at_least = 1021; }, [](auto& claim) { claim.uncertain = 21; },
       [](auto& claim) { claim.within_ppm = kConfirmedPpm + 1; }, [](auto& claim) { claim = {}; }});
}

}  // namespace
}  // namespace clwitness::test
