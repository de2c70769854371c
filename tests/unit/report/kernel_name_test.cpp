#include "tools/model/kernel_name.h"

#include <gtest/gtest.h>

#include "tools/base/text.h"

namespace clwitness {
namespace {

TEST(KernelName, LeavesAPlainNameAlone) {
  for (const char* name : {"blur", "f", "_Znonsense", "copy (rows)"}) {
    EXPECT_EQ(short_name(name), name);
  }
}

TEST(KernelName, NamesALambdaAfterItsFunction) {
  EXPECT_EQ(short_name("_ZTSZ4mainEUlT_E_"), "main::lambda#1");
  EXPECT_EQ(short_name("_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE0_clES2_EUlNS0_2idILi1EEEE_"),
            "main::lambda#2::lambda#1");
}

TEST(KernelName, DropsNamespacesBeforeTemplateArguments) {
  const char* name =
      "_ZTSN4demo6detail12StencilSweepIfLi4ENS_7kernels14BoundaryPolicyILb1EEENS_5ArrayIPcLi3EEEEE";
  EXPECT_TRUE(demangled(name).starts_with("demo::detail::StencilSweep<float, 4, demo::kernels::"));
  EXPECT_EQ(short_name(name), "StencilSweep<float, 4, BoundaryPolicy<...>, Array<...>>");
}

TEST(KernelName, CutsANameThatDoublesWithEachReference) {
  std::string name = "_ZTS4PairI1X";
  for (const char level : std::string_view("0123456789ABCDEFGHIJKLMNOPQRUVWXYZ")) {
    name += std::string("S_IS") + level + "_S" + level + "_E";
  }
  EXPECT_LT(demangled(name + "E").size(), 100'000);
  EXPECT_TRUE(short_name(name + "E").starts_with("Pair<"));
}

TEST(KernelName, NeverCutsInsideACharacter) {
  std::string name;
  for (int i = 0; i < 50; ++i) name += "\u20ac";
  EXPECT_LE(short_name(name).size(), 60);
  EXPECT_EQ(valid_utf8(short_name(name)), short_name(name));
}

}  // namespace
}  // namespace clwitness
