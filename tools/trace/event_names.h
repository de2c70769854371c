#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "tools/model/command.h"

namespace clwitness {

// Which command or user event each index of each writer stands for.
class EventNames {
 public:
  // A writer's indices must be added in rising order.
  void add(std::uint32_t writer, std::uint64_t index, EventRef event) {
    if (writers_.size() <= writer) writers_.resize(writer + 1);
    std::vector<Run>& runs = writers_[writer];
    if (!runs.empty() && runs.back().last + 1 == index && runs.back().at(index) == event) {
      runs.back().last = index;
    } else {
      runs.push_back({index, index, event});
    }
  }

  std::optional<EventRef> find(std::uint32_t writer, std::uint64_t index) const {
    if (writer >= writers_.size()) return std::nullopt;
    const std::vector<Run>& runs = writers_[writer];
    if (runs.empty() || index > runs.back().last) return std::nullopt;
    const Run& run = index >= runs.back().first
                         ? runs.back()
                         : *std::ranges::lower_bound(runs, index, {}, &Run::last);
    return index >= run.first ? std::optional(run.at(index)) : std::nullopt;
  }

 private:
  // Consecutive indices that stand for consecutive events, as all do when one thread enqueues.
  struct Run {
    std::uint64_t first;
    std::uint64_t last;
    EventRef event;  // the first

    EventRef at(std::uint64_t index) const { return {event.id + index - first, event.user_event}; }
  };

  std::vector<std::vector<Run>> writers_;
};

}  // namespace clwitness
