#include "layer/core/encoder.h"

#include <gtest/gtest.h>

#include <protozero/pbf_reader.hpp>
#include <vector>

namespace clwitness::layer {
namespace {

// protozero, which shares no code with the encoder's lengths and tags, reads what it writes.
class Encoding : public testing::Test {
 protected:
  protozero::pbf_reader written() const {
    return {bytes_.data(), static_cast<std::size_t>(encoder_.cursor() - bytes_.data())};
  }

  std::vector<char> bytes_ = std::vector<char>(1 << 20);
  Encoder encoder_{bytes_.data()};
};

TEST_F(Encoding, NumbersKeepTheirValueAndAZeroIsLeftOut) {
  encoder_.number(1, 0);
  encoder_.number(2047, UINT64_MAX);
  encoder_.signed_number(3, INT64_MIN);
  protozero::pbf_reader reader = written();
  ASSERT_TRUE(reader.next());
  EXPECT_EQ(reader.tag(), 2047);
  EXPECT_EQ(reader.get_uint64(), UINT64_MAX);
  ASSERT_TRUE(reader.next(3));
  EXPECT_EQ(reader.get_sint64(), INT64_MIN);
  EXPECT_FALSE(reader.next());
}

TEST_F(Encoding, TextIsCutAtItsLimit) {
  encoder_.text(1, std::string(5000, 'x'));
  protozero::pbf_reader reader = written();
  ASSERT_TRUE(reader.next(1));
  EXPECT_EQ(reader.get_string(), std::string(kMaxTextBytes, 'x'));
}

TEST_F(Encoding, ListsOfEveryLengthOfLengthReadBack) {
  const std::size_t counts[] = {1, 12, 13, 2000, 20'000};
  for (const std::size_t count : counts) {
    encoder_.list(1, count, [](std::size_t i) { return UINT64_MAX - i; });
  }
  protozero::pbf_reader reader = written();
  for (const std::size_t count : counts) {
    ASSERT_TRUE(reader.next(1));
    std::size_t i = 0;
    for (const std::uint64_t value : reader.get_packed_uint64()) ASSERT_EQ(value, UINT64_MAX - i++);
    EXPECT_EQ(i, count);
  }
}

}  // namespace
}  // namespace clwitness::layer
