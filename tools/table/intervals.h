#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "tools/model/times.h"

namespace clwitness {

// From `begin` up to `end`, on the host's clock.
struct Interval {
  HostTime begin = kNoTime;
  HostTime end = kNoTime;

  bool known() const { return is_known(begin) && is_known(end); }
  std::int64_t length() const { return end - begin; }
  // Grows to hold each end of `other` that is known.
  void include(Interval other) {
    for (const HostTime time : {other.begin, other.end}) {
      if (is_known(time))
        *this = {is_known(begin) ? std::min(begin, time) : time, std::max(end, time)};
    }
  }
  bool operator==(const Interval&) const = default;
};

// The union of any intervals, exactly.
class IntervalSet {
 public:
  IntervalSet() = default;
  explicit IntervalSet(Interval only) { add(only); }

  // In any order. One that is unknown or empty adds nothing.
  void add(Interval interval);

  // In order, and apart from each other.
  std::span<const Interval> parts() const;
  std::int64_t length() const;
  std::int64_t length_within(Interval bounds) const;

  IntervalSet operator|(const IntervalSet& other) const;
  IntervalSet operator&(const IntervalSet& other) const;
  IntervalSet operator-(const IntervalSet& other) const;

 private:
  mutable std::vector<Interval> parts_;
  mutable bool in_order_ = true;
};

// The length of a union, in constant memory. It is exact for intervals that come in order of their
// beginnings, and otherwise never too small.
class RunningUnion {
 public:
  // Returns by how much the length grew.
  std::int64_t add(Interval interval) {
    if (interval.begin > last_.end || interval.end < last_.begin) {
      last_ = interval;
      return interval.length();
    }
    const std::int64_t before = last_.length();
    last_ = {std::min(last_.begin, interval.begin), std::max(last_.end, interval.end)};
    return last_.length() - before;
  }

 private:
  Interval last_;
};

}  // namespace clwitness
