#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "tools/bench/local_sizes.h"
#include "tools/bench/outputs.h"

namespace clwitness::bench {
namespace {

using enum Output;

template <typename Number>
Output compared(const std::vector<Number>& expected, const std::vector<Number>& got,
                std::string_view type) {
  const auto bytes = [](const std::vector<Number>& numbers) {
    return std::string_view(reinterpret_cast<const char*>(numbers.data()),
                            numbers.size() * sizeof(Number));
  };
  return compare_output(bytes(expected), bytes(got), element_of_type(type));
}

TEST(Outputs, RoundingIsCloseAndNothingElse) {
  for (const char* type : {"float4*", "uchar*", "real*"}) {
    EXPECT_EQ(compared<float>({1.5, NAN}, {1.5, NAN}, type), kSame);
    EXPECT_EQ(compared<float>({1.5, 0}, {1.500001, 1e-7}, type), kClose);
    EXPECT_EQ(compared<float>({1.5, 2}, {1.5, 2.01}, type), kDiffers);
    EXPECT_EQ(compared<float>({1.5, 2}, {1.5, NAN}, type), kDiffers);
    EXPECT_EQ(compared<float>({1.5, INFINITY}, {1.5, 1e38}, type), kDiffers);
  }
  EXPECT_EQ(compared<double>({0.1}, {0.1 + 1e-15}, "double*"), kClose);
  EXPECT_EQ(compared<double>({0.1}, {0.1 + 1e-7}, "double*"), kDiffers);
}

TEST(Outputs, IntegersMustBeEqual) {
  EXPECT_EQ(compared<int>({1'000'000'000}, {1'000'000'001}, "uint*"), kDiffers);
  EXPECT_EQ(compared<int>({100'000, 3}, {100'001, 3}, "index_t*"), kDiffers);
  std::mt19937 random(1);
  std::vector<std::uint32_t> hashes(256);
  std::ranges::generate(hashes, random);
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    std::vector<std::uint32_t> other = hashes;
    other[i] ^= 1;
    EXPECT_EQ(compared(hashes, other, "uchar*"), kDiffers);
  }
}

TEST(LocalSizes, AreAllowedAndFew) {
  const Sizes most_each = {1024, 1024, 64};
  for (const Sizes& global :
       {Sizes{1 << 20}, {18'001'932}, {7}, {1920, 1080}, {1, 4096}, {64, 64, 512}}) {
    const std::vector<Sizes> sizes = local_sizes_to_try(global, 768, most_each);
    EXPECT_TRUE(sizes.front().empty());
    EXPECT_LE(sizes.size(), 16U);
    std::uint64_t largest = 0;
    for (const Sizes& local : std::span(sizes).subspan(1)) {
      largest = std::max(largest, work_items(local));
      for (std::size_t i = 0; i < global.size(); ++i) {
        EXPECT_TRUE(global[i] % local.at(i) == 0 && local[i] <= most_each[i]);
      }
    }
    EXPECT_LE(largest, 768U);
    EXPECT_GE(largest, std::min<std::uint64_t>(work_items(global), 128));
  }
}

}  // namespace
}  // namespace clwitness::bench
