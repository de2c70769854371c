#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "tools/model/command.h"

namespace clwitness {

// A set of commands in bounded memory. Past kMaxRanges separate runs of ids, it also takes in the
// ids of the shortest gaps between them.
class CommandSet {
 public:
  static constexpr std::size_t kMaxRanges = 1U << 15;

  void add(CommandId id) {
    const auto next = ranges_.empty() || ranges_.back().first <= id
                          ? ranges_.end()
                          : std::ranges::upper_bound(ranges_, id, {}, &Range::first);
    if (next != ranges_.begin() && id <= next[-1].last + reach_) {
      next[-1].last = std::max(next[-1].last, id);
    } else {
      ranges_.insert(next, {id, id});
    }
    while (ranges_.size() > kMaxRanges) close_gaps();
  }

  bool contains(CommandId id) const {
    const auto next = std::ranges::upper_bound(ranges_, id, {}, &Range::first);
    return next != ranges_.begin() && id <= next[-1].last;
  }

 private:
  struct Range {
    CommandId first;
    CommandId last;
  };

  void close_gaps() {
    reach_ *= 2;
    for (const Range& range : std::exchange(ranges_, {})) {
      if (ranges_.empty() || range.first > ranges_.back().last + reach_) ranges_.push_back(range);
      ranges_.back().last = range.last;
    }
  }

  std::vector<Range> ranges_;
  CommandId reach_ = 1;
};

}  // namespace clwitness
