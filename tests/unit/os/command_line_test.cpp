#include "tools/os/command_line.h"

#include <gtest/gtest.h>

#include "tools/launch/opencl_library.h"

namespace clwitness::os {
namespace {

using Words = std::vector<std::string>;

TEST(CommandLine, WordsAndVariablesNeedNoShell) {
  const CommandLine line = parse_command_line(R"(A='x y' B= env  "a b"c '$(' '' C=1)");
  EXPECT_EQ(line.variables, (EnvironmentChanges{{"A", "x y"}, {"B", ""}}));
  EXPECT_EQ(line.words, (Words{"env", "a bc", "$(", "", "C=1"}));
}

TEST(CommandLine, OtherSyntaxGoesToTheShell) {
  for (const char* text : {"env | cat", "env \"$HOME\"", "env *.c", "env 'open", "cd /"}) {
    EXPECT_EQ(parse_command_line(text).words, (Words{"/bin/sh", "-c", text}));
  }
}

TEST(Macos, CondasLoaderComesBeforeApplesFramework) {
  const ScopedEnvironment conda(EnvironmentChanges{{"CONDA_PREFIX", "/conda"}});
  const Words names = usual_opencl_names(System::kMacos);
  ASSERT_EQ(names.size(), 2);
  EXPECT_EQ(names[0], "/conda/lib/libOpenCL.1.dylib");
}

}  // namespace
}  // namespace clwitness::os
