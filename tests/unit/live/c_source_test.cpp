#include "tools/live/reproducer/c_source.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/unit/live/plans.h"
#include "tools/live/probe_plan.h"
#include "tools/live/reproducer/c_text.h"
#include "tools/live/reproducer/judges.h"
#include "tools/rules/rule_page.h"

namespace clwitness::live {
namespace {

Case case_of(const Plan& plan, std::string_view rule) {
  return {.shrunk = {made_runnable(plan), {{.rule = std::string(rule)}}}, .file_name = "fault.c"};
}

bool compiles_cleanly(const std::string& source) {
  const std::string file = fmt::format("{}clwitness-{}.c", testing::TempDir(), getpid());
  std::ofstream(file) << source;
  const int status = std::system(
      fmt::format("{} -fsyntax-only -Wall -Wextra -Werror '{}'", CLWITNESS_TEST_CC, file).c_str());
  std::filesystem::remove(file);
  return status == 0;
}

TEST(CSource, EveryRuleAgainstTheDriverHasAShortOne) {
  Plan plan = blank_plan();
  const ActionId gate = plan.add({.kind = kCreateUserEvent});
  plan.add({.type = kNdRangeKernel, .events = {gate}, .duration = kMillisecond});
  plan.add({.type = kMarker});
  plan.add({.kind = kPause, .duration = kMillisecond});
  for (const RulePage* page : rule_pages()) {
    if (page->level == Level::kAdvice && find_judge(page->id) == nullptr) continue;
    ASSERT_NE(find_judge(page->id), nullptr) << page->id;
    const std::string source = c_source(case_of(plan, page->id));
    EXPECT_LE(std::ranges::count(source, '\n'), 150) << page->id;
    EXPECT_TRUE(compiles_cleanly(source)) << page->id;
  }
}

TEST(CSource, SpellsEveryOperation) {
  Plan plan = probe_plan();
  // Half of the passes, which reaches zero-copy memory.
  plan.actions.resize(plan.actions.size() / 2);
  EXPECT_TRUE(compiles_cleanly(c_source(case_of(plan, "clock-rate"))));
}

TEST(CSource, ADriversTextStaysText) {
  Plan plan = blank_plan();
  plan.add({.type = kBarrier});
  Case fault = case_of(plan, "counter-placeholder");
  fault.device.name = fault.device.driver = fault.file_name = "*/ \"\n#error out %s /* ?\?/ \xff\\";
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

TEST(CText, FindsOnlyWholeIdentifiers) {
  EXPECT_TRUE(mentions("host_time + host", "host"));
  EXPECT_FALSE(mentions("ghost host_time", "host"));
}

}  // namespace
}  // namespace clwitness::live
