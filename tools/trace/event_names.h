#pragma once

#include <optional>
#include <vector>

#include "tools/table/columns.h"

namespace clwitness {

// How the trace names an event: index << 16 | writer.
using EventKey = std::uint64_t;

constexpr EventKey event_key(std::uint32_t writer, std::uint64_t index) {
  return index << 16 | writer;
}

// Which command or user event each key stands for.
class EventNames {
 public:
  // A writer's keys must be added in rising order.
  void add(EventKey key, EventRef event);
  std::optional<EventRef> find(EventKey key) const;

 private:
  // Consecutive keys that stand for consecutive events, as all do when one thread enqueues.
  struct Run {
    EventKey first;
    EventKey last;
    EventRef last_event;
  };

  std::vector<std::vector<Run>> writers_;
};

}  // namespace clwitness
