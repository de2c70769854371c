#include "tools/os/dyld.h"

#include <gtest/gtest.h>

#include <fstream>

namespace clwitness::os {
namespace {

constexpr const char* kHardened = "CodeDirectory v=20500 size=1 flags=0x10002(adhoc,runtime) \n";

std::string bar_with(const std::string& program, const std::string& signature) {
  return bar_by_dyld(program,
                     {.is_protected = [](const std::string& file) { return file == "/bin/zsh"; },
                      .signature = [&](const std::string&) { return signature; }});
}

bool says(const std::string& text, const char* words) { return text.find(words) != text.npos; }

TEST(Dyld, AnOrdinaryProgramHasNoBar) {
  EXPECT_EQ(bar_with("app", "CodeDirectory flags=0x2(adhoc) \nExecutable=/runtime/app"), "");
}

TEST(Dyld, TheHardenedRuntimeNeedsBothEntitlements) {
  const std::string variables = "com.apple.security.cs.allow-dyld-environment-variables\n";
  const std::string validation = "com.apple.security.cs.disable-library-validation\n";
  const std::string bar = bar_with("app", kHardened + variables);
  EXPECT_TRUE(says(bar, "hardened runtime without com.apple.security.cs.disable-library")) << bar;
  EXPECT_EQ(bar_with("app", kHardened + variables + validation), "");
}

TEST(Dyld, AScriptIsJudgedByItsInterpreter) {
  const std::string script = testing::TempDir() + "clwitness-dyld-script";
  std::ofstream(script) << "#! /bin/zsh -e\n./app\n";
  const std::string bar = bar_with(script, "");
  std::remove(script.c_str());
  EXPECT_TRUE(says(bar, "script for /bin/zsh, and that is under System Integrity")) << bar;
}

}  // namespace
}  // namespace clwitness::os
