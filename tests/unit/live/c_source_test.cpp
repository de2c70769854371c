#include "tools/live/reproducer/c_source.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/unit/live/plans.h"
#include "tools/live/probe/probe_plan.h"
#include "tools/live/reproducer/c_text.h"

namespace clwitness::live {
namespace {

ShrunkFault fault_of(const Plan& plan, Contradiction contradiction) {
  const Finding finding = {.rule = "counter-order",
                           .counters = {kStart},
                           .witness = {.contradiction = std::move(contradiction)}};
  return {.shrunk = {made_runnable(plan), {finding}}, .file_name = "fault.c"};
}

// One of each kind, and each form of those that have several.
template <std::size_t... Kind>
std::vector<Contradiction> every_contradiction(std::index_sequence<Kind...> /*kinds*/) {
  return {Contradiction(std::in_place_index<Kind>)...,
          WrongOrder{.reason = WrongOrder::Reason::kAllEarlier},
          OutsideWindow{.first = {.command = 0}, .second = {.command = 1}},
          OutsideWindow{.after_user_event = true}};
}

bool compiles_cleanly(const std::string& source) {
  const std::string file = fmt::format("{}clwitness-{}.c", testing::TempDir(), getpid());
  std::ofstream(file) << source;
  const int status = std::system(
      fmt::format("{} -fsyntax-only -Wall -Wextra -Werror '{}'", CLWITNESS_TEST_CC, file).c_str());
  std::filesystem::remove(file);
  return status == 0;
}

TEST(CSource, EveryKindOfContradictionCompiles) {
  Plan plan = blank_plan();
  const ActionId gate = plan.add({.kind = kCreateUserEvent});
  plan.add({.type = kMarker});
  plan.add({.type = kNdRangeKernel, .events = {gate}, .duration = kMillisecond});
  plan.add({.type = kMarker});
  plan.add({.kind = kPause, .duration = kMillisecond});
  for (const Contradiction& contradiction :
       every_contradiction(std::make_index_sequence<std::variant_size_v<Contradiction>>())) {
    // It needs a handshake in the plan, as in the next test.
    if (std::holds_alternative<DurationBelowBound>(contradiction)) continue;
    EXPECT_TRUE(compiles_cleanly(c_source(fault_of(plan, contradiction)))) << contradiction.index();
  }
}

TEST(CSource, SpellsAHandshakeThroughEachKindOfMemory) {
  Plan plan = blank_plan();
  plan.add({.type = kNdRangeKernel, .handshake = true, .duration = kMillisecond});
  ShrunkFault fault = fault_of(plan, DurationBelowBound{});
  for (int memory = 0; memory < 4; ++memory) {
    fault.device.handshake = {static_cast<SharedMemory>(memory), 1};
    EXPECT_TRUE(compiles_cleanly(c_source(fault))) << memory;
  }
}

TEST(CSource, SpellsEveryOperation) {
  Plan plan = probe_plan();
  // Half of the passes, which reaches zero-copy memory.
  plan.actions.resize(plan.actions.size() / 2);
  EXPECT_TRUE(compiles_cleanly(c_source(fault_of(plan, FixedValue{}))));
}

TEST(CSource, ADriversTextStaysText) {
  Plan plan = blank_plan();
  plan.add({.type = kBarrier});
  ShrunkFault fault = fault_of(plan, FixedValue{});
  Device& device = fault.device.identity;
  device.name = device.platform = device.driver = fault.file_name =
      "*/ \"\n#error out %s /* ?\?/ \xff\\";
  EXPECT_TRUE(compiles_cleanly(c_source(fault)));
  EXPECT_EQ(c_string("a\"\\\n\x01"
                     "7"),
            R"("a\"\\\n\0017")");
}

TEST(CText, BreaksLongStatementsAfterCommas) {
  const std::string argument(60, 'x');
  EXPECT_EQ(c_line(2, fmt::format("f({0}, {0});", argument)),
            fmt::format("  f({0},\n      {0});\n", argument));
}

TEST(CText, FillsInWholeNamesOnce) {
  EXPECT_EQ(filled("$a($ab)", {{"a", "$ab"}, {"ab", "b"}}), "$ab(b)");
}

TEST(CText, FindsOnlyWholeIdentifiers) {
  EXPECT_TRUE(mentions("host_time + host", "host"));
  EXPECT_FALSE(mentions("ghost host_time", "host"));
}

}  // namespace
}  // namespace clwitness::live
