#include <gtest/gtest.h>

#include <numeric>
#include <set>
#include <thread>

#include "layer/core/grow_only_list.h"
#include "layer/core/handle_table.h"
#include "layer/core/pending_commands.h"

namespace clwitness::layer {
namespace {

std::array<std::uint64_t, 1000> objects;

TEST(HandleTable, AReusedAddressStartsAfresh) {
  HandleTable<int, 16> table;
  ASSERT_TRUE(table.allocate());
  table.set(&objects[1], 7);
  EXPECT_EQ(table.get(&objects[1]), 7);
  table.erase_if(&objects[1], [](int) { return true; });
  table.with_new_or_old(&objects[1], [](int& value) { ++value; });
  EXPECT_EQ(table.get(&objects[1]), 1);
}

TEST(HandleTable, WhenFullForgetsEntriesAndConfusesNone) {
  HandleTable<std::size_t, 2> table;
  ASSERT_TRUE(table.allocate());
  for (std::size_t i = 1; i < objects.size(); ++i) table.set(&objects[i], i);
  int known = 0;
  for (std::size_t i = 1; i < objects.size(); ++i) {
    table.with(&objects[i], [&](std::size_t value) {
      EXPECT_EQ(value, i);
      ++known;
    });
  }
  EXPECT_EQ(known, 14);
  EXPECT_EQ(table.get(&objects.back()), objects.size() - 1);
}

TEST(GrowOnlyList, ThreadsThatRaceAddEachMemberOnce) {
  static GrowOnlyList<int> set;
  const auto add_all = [] {
    for (int i = 0; i < 2000; ++i) {
      set.find_or_add([i](int value) { return value == i; }, [i](int& value) { value = i; });
    }
  };
  std::thread other(add_all);
  add_all();
  other.join();
  std::multiset<int> members;
  set.for_each([&](int value) { members.insert(value); });
  EXPECT_EQ(members.size(), 2000);
  EXPECT_EQ(std::set(members.begin(), members.end()).size(), 2000);
}

std::vector<std::uint64_t> held(PendingCommands& commands, std::uint64_t first, std::uint64_t end) {
  std::vector<std::uint64_t> ordinals;
  for (const Pending& pending : commands.between(first, end)) {
    if (pending.event != nullptr) ordinals.push_back(pending.ordinal());
  }
  return ordinals;
}

TEST(PendingCommands, KeepTheirOrdinalsWhateverOrderTheyCompleteIn) {
  PendingCommands commands;
  for (int i = 0; i < 10; ++i) commands.add(&objects[i], {}, 0);
  commands.take_arrivals();
  for (const std::uint64_t ordinal : {7, 0, 3, 4, 9}) {
    commands.remove(commands.between(ordinal, ordinal + 1).front());
    commands.tidy();
  }
  EXPECT_EQ(commands.add(&objects[10], {}, 0), 10);
  commands.take_arrivals();
  EXPECT_EQ(commands.size(), 6);
  EXPECT_EQ(held(commands, 0, 99), (std::vector<std::uint64_t>{1, 2, 5, 6, 8, 10}));
  EXPECT_EQ(held(commands, 3, 8), (std::vector<std::uint64_t>{5, 6}));
}

TEST(PendingCommands, HandOverEachDependencyOnce) {
  PendingCommands commands;
  for (std::uint64_t i = 0; i < 3; ++i) {
    commands.add_dependency({.ordinal = 100 + i});
    commands.add(&objects[i], {}, Pending::kGated);
  }
  std::vector<EventPlace> places;
  commands.take_dependencies(1, 2, places);
  commands.take_dependencies(0, 3, places);
  ASSERT_EQ(places.size(), 3);
  EXPECT_EQ(places[0].ordinal, 101);
}

}  // namespace
}  // namespace clwitness::layer
