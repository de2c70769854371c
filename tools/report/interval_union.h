#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tools/model/times.h"

namespace clwitness {

// The time covered by intervals that arrive roughly in order. It is exact unless an interval
// reaches back past tens of thousands of later ones; that part is then estimated.
//
// Intervals have ranks, and the union of a rank includes all lower ones.
class IntervalUnion {
 public:
  static constexpr std::size_t kMaxRanks = 8;

  struct Interval {
    HostTime start = 0;
    HostTime end = 0;
    std::uint8_t rank = 0;
    std::string_view label;  // must outlive the union
  };
  // A time that no labelled interval covers, with the labels on either side.
  struct Hole {
    HostTime start = 0;
    HostTime end = 0;
    std::string_view after;
    std::string_view before;

    std::int64_t length() const { return end - start; }
  };
  using HoleFilter = bool (*)(const Hole&);

  explicit IntervalUnion(std::size_t ranks = 1, HoleFilter wanted = nullptr)
      : ranks_(ranks), wanted_(wanted) {}

  void add(Interval interval);
  void add(HostTime start, HostTime end) { add({start, end}); }

  std::int64_t covered(std::size_t rank = 0);
  // The longest few of those that the filter wants, longest first.
  const std::vector<Hole>& holes();

 private:
  // A stretch whose intervals are forgotten.
  struct Block {
    HostTime start = 0;
    HostTime end = 0;
    std::array<double, kMaxRanks> uncovered{};
  };

  void settle(std::size_t count);
  void note_hole(const Interval& next);
  void cover_settled(const Interval& interval);

  std::size_t ranks_;
  HoleFilter wanted_;
  std::vector<Interval> recent_;
  std::vector<Block> blocks_;
  // How far the settled intervals of each rank reach, which may be past the last block.
  std::array<HostTime, kMaxRanks> reach_{};
  Interval last_labelled_;  // that reaches furthest
  std::vector<Hole> holes_;
};

}  // namespace clwitness
