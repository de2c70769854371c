#include "tools/table/intervals.h"

#include <utility>

namespace clwitness {

void IntervalSet::add(Interval interval) {
  if (!interval.known() || interval.length() <= 0) return;
  if (!parts_.empty() && interval.begin <= parts_.back().end) {
    Interval& last = parts_.back();
    if (interval.begin >= last.begin) {
      last.end = std::max(last.end, interval.end);
      return;
    }
    in_order_ = false;
  }
  parts_.push_back(interval);
}

std::span<const Interval> IntervalSet::parts() const {
  if (std::exchange(in_order_, true)) return parts_;
  std::ranges::sort(parts_, {}, &Interval::begin);
  std::size_t last = 0;
  for (const Interval& part : parts_) {
    if (part.begin > parts_[last].end) parts_[++last] = part;
    parts_[last].end = std::max(parts_[last].end, part.end);
  }
  parts_.resize(last + 1);
  return parts_;
}

std::int64_t IntervalSet::length() const {
  std::int64_t total = 0;
  for (const Interval& part : parts()) total += part.length();
  return total;
}

std::int64_t IntervalSet::length_within(Interval bounds) const {
  const std::span all = parts();
  std::int64_t total = 0;
  for (auto part = std::ranges::upper_bound(all, bounds.begin, {}, &Interval::end);
       part != all.end() && part->begin < bounds.end; ++part) {
    total += std::min(part->end, bounds.end) - std::max(part->begin, bounds.begin);
  }
  return total;
}

IntervalSet IntervalSet::operator|(const IntervalSet& other) const {
  const std::span ours = parts();
  const std::span theirs = other.parts();
  IntervalSet both;
  for (auto a = ours.begin(), b = theirs.begin(); a != ours.end() || b != theirs.end();) {
    both.add(b == theirs.end() || (a != ours.end() && a->begin < b->begin) ? *a++ : *b++);
  }
  return both;
}

IntervalSet IntervalSet::operator&(const IntervalSet& other) const {
  const std::span ours = parts();
  const std::span theirs = other.parts();
  IntervalSet common;
  for (auto a = ours.begin(), b = theirs.begin(); a != ours.end() && b != theirs.end();) {
    const Interval shared = {std::max(a->begin, b->begin), std::min(a->end, b->end)};
    common.add(shared);
    ++(a->end < b->end ? a : b);
  }
  return common;
}

IntervalSet IntervalSet::operator-(const IntervalSet& other) const {
  const std::span theirs = other.parts();
  auto hole = theirs.begin();
  IntervalSet rest;
  for (Interval part : parts()) {
    for (; hole != theirs.end() && hole->begin < part.end; ++hole) {
      rest.add({part.begin, hole->begin});
      part.begin = std::max(part.begin, hole->end);
      if (hole->end > part.end) break;
    }
    rest.add(part);
  }
  return rest;
}

}  // namespace clwitness
