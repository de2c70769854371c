#include <gtest/gtest.h>

#include <bitset>
#include <map>
#include <random>

#include "tools/os/scratch.h"
#include "tools/table/columns.h"
#include "tools/table/intervals.h"

namespace clwitness {
namespace {

TEST(Column, HoldsAnyValuesInAnyOrder) {
  std::mt19937_64 random(1);
  TimeColumn column;
  std::map<std::uint64_t, HostTime> expected;
  for (int step = 0; step < 20'000; ++step) {
    const std::uint64_t row = random() % 50'000;
    // The first rows stay close together, and the last do not.
    const auto value = static_cast<HostTime>(row < 25'000 ? random() % 1000 - 500 : random());
    column.set(row, expected[row] = step % 7 == 0 ? kNoTime : value);
  }
  for (std::uint64_t row = 0; row < 70'000; ++row) {
    ASSERT_EQ(column[row], expected.contains(row) ? expected[row] : kNoTime) << row;
  }
}

TEST(Column, AFileCanBackItsMemory) {
  const std::shared_ptr<std::byte> memory = os::map_temporary_file(1 << 20);
  EXPECT_EQ(memory.get()[99'999], std::byte{0});
  memory.get()[99'999] = std::byte{7};
  EXPECT_EQ(memory.get()[99'999], std::byte{7});
}

TEST(Intervals, AgreeWithASetOfMoments) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 500; ++trial) {
    std::array<IntervalSet, 2> sets;
    std::array<std::bitset<128>, 2> moments;
    RunningUnion running;
    std::size_t running_length = 0;
    for (int step = 0; step < 12; ++step) {
      const HostTime begin = random() % 100;
      const Interval interval = {begin, begin + static_cast<HostTime>(random() % 20)};
      sets[step % 2].add(interval);
      running_length += running.add(interval);
      for (HostTime at = begin; at < interval.end; ++at) moments[step % 2].set(at);
    }
    const auto& [a, b] = sets;
    ASSERT_EQ((a | b).length(), (moments[0] | moments[1]).count());
    ASSERT_EQ((a & b).length(), (moments[0] & moments[1]).count());
    ASSERT_EQ((a - b).length(), (moments[0] & ~moments[1]).count());
    ASSERT_EQ(a.length_within({30, 70}), (a & IntervalSet({30, 70})).length());
    ASSERT_GE(running_length, (a | b).length());
  }
}

}  // namespace
}  // namespace clwitness
