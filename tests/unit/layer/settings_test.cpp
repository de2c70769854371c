#include "layer/core/settings.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "layer/core/trace_name.h"

namespace clwitness::layer {
namespace {

Settings settings_with(const char* name, const char* value) {
  setenv(name, value, 1);
  Settings settings = read_settings();
  unsetenv(name);
  return settings;
}

TEST(Settings, ABudgetIsInMillionthsAndZeroOnlyForZero) {
  const std::pair<const char*, std::optional<std::uint32_t>> cases[] = {
      {"2", 20'000},   {"0.5%", 5000},   {".25", 2500},   {"100", 1'000'000},
      {"0.0", 0},      {"0.0000001", 1}, {"101", 50'000}, {"-1", 50'000},
      {"1,5", 50'000}, {"%", 50'000},    {"", 50'000},    {"unlimited", {}}};
  for (const auto& [text, millionths] : cases) {
    EXPECT_EQ(settings_with("CLWITNESS_BUDGET", text).budget, millionths) << text;
  }
}

TEST(Settings, SamplingTakesThePlaceOfTheDefaultBudget) {
  EXPECT_EQ(settings_with("CLWITNESS_SAMPLE", "32").budget, std::nullopt);
}

TEST(Settings, ASizeThatOverflowsIsIgnored) {
  EXPECT_EQ(settings_with("CLWITNESS_MAX_SIZE", "2g").max_size, 2ULL << 30);
  EXPECT_EQ(settings_with("CLWITNESS_MAX_SIZE", "99999999999T").max_size, Settings{}.max_size);
}

TEST(Settings, ARingHasALeastSize) {
  EXPECT_EQ(settings_with("CLWITNESS_KEEP_LAST", "1").keep_last, 64 << 10);
  EXPECT_EQ(settings_with("CLWITNESS_KEEP_LAST", "0").keep_last, 0);
}

TEST(TraceName, HoldsNothingThatAShellOrAPathWouldRead) {
  const std::string stem = trace_stem({.run = "../a b", .rank = 3});
  EXPECT_TRUE(stem.ends_with(".___a_b")) << stem;
  EXPECT_NE(stem.find(".rank3."), std::string::npos) << stem;
}

}  // namespace
}  // namespace clwitness::layer
