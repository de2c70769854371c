#pragma once

#include <cstdint>
#include <vector>

#include "tools/model/times.h"

namespace clwitness {

// The time covered by intervals that arrive roughly in order. It is exact unless an interval
// reaches back past tens of thousands of later ones; that part is then estimated.
class IntervalUnion {
 public:
  void add(HostTime start, HostTime end);

  std::int64_t covered();

 private:
  struct Interval {
    HostTime start;
    HostTime end;
  };
  // Many old intervals, of which only the uncovered time between them is remembered.
  struct Block {
    Interval span;
    double gaps;
  };

  void coalesce();
  void retire_older_half();
  void cover_retired(Interval interval);

  std::vector<Interval> recent_;
  std::vector<Block> retired_;
};

}  // namespace clwitness
