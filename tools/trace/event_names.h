#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "tools/model/command.h"

namespace clwitness {

// How the trace names an event: index << 16 | writer.
using EventKey = std::uint64_t;

constexpr EventKey event_key(std::uint32_t writer, std::uint64_t index) {
  return index << 16 | writer;
}

// Which command each recent event key stands for.
class CommandKeys {
 public:
  // A writer's keys must be added in rising order.
  void add(EventKey key, CommandId id);
  // Forgets the key, and its writer's earlier ones.
  void forget(EventKey key);
  std::optional<CommandId> find(EventKey key) const;

 private:
  // Consecutive keys that stand for consecutive commands, as all do when one thread enqueues.
  struct Run {
    EventKey first;
    EventKey last;
    CommandId last_id;
  };

  std::vector<std::optional<std::deque<Run>>> writers_;
};

// The recent user events, and when each was set.
class UserEvents {
 public:
  std::uint64_t create(EventKey key);
  std::optional<std::uint64_t> find(EventKey key) const;
  void set(std::uint64_t id, HostTime entered, bool failed);
  bool has_failed(std::uint64_t id) const {
    return id >= first_id_ && entries_.at(id - first_id_).failed;
  }
  // kNoTime when it is not known to have been set.
  HostTime set_at(std::uint64_t id) const;

 private:
  struct Entry {
    EventKey key;
    HostTime set_at = kNoTime;
    bool failed = false;
  };

  std::deque<Entry> entries_;
  std::uint64_t first_id_ = 0;
  std::unordered_map<EventKey, std::uint64_t> ids_;
};

}  // namespace clwitness
