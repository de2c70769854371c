#pragma once

#include <algorithm>
#include <vector>

#include "tools/model/command.h"

namespace clwitness {

// Runs of consecutive commands. Adding is quick when ids mostly rise.
class CommandSet {
 public:
  void add(CommandId id) {
    const auto next = ranges_.empty() || ranges_.back().first <= id
                          ? ranges_.end()
                          : std::ranges::upper_bound(ranges_, id, {}, &Range::first);
    if (next != ranges_.begin() && id <= next[-1].last + 1) {
      next[-1].last = std::max(next[-1].last, id);
    } else {
      ranges_.insert(next, {id, id});
    }
  }

  bool contains(CommandId id) const {
    const auto next = std::ranges::upper_bound(ranges_, id, {}, &Range::first);
    return next != ranges_.begin() && id <= next[-1].last;
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Range& range : ranges_) {
      for (CommandId id = range.first; id <= range.last; ++id) visit(id);
    }
  }

 private:
  struct Range {
    CommandId first;
    CommandId last;
  };

  std::vector<Range> ranges_;
};

}  // namespace clwitness
