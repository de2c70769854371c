#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/model/times.h"

// Turns any bytes into a run of a program on a driver, so that every input reaches the rules.
namespace clwitness::fuzz {

inline constexpr std::uint32_t kStoryQueues = 4;
inline constexpr std::uint32_t kStoryDevices = 2;
inline constexpr std::uint32_t kUnorderedQueue = 2;

constexpr std::uint32_t device_of(std::uint32_t queue) { return queue == 3 ? 1 : 0; }

// Times are on the host's clock.
struct StoryEvent {
  bool user_event = false;
  std::uint32_t queue = 0;
  std::uint32_t type = 0;
  bool sampled = true;
  std::uint64_t entered = 0;
  std::uint64_t returned = 0;
  std::uint64_t ends = 0;  // in truth; for a user event, when it is set
  std::optional<std::uint64_t> seen_done;
  std::vector<std::size_t> wait_list;
  std::array<Reading, kCounterCount> counters;
};

struct StoryCall {
  enum class Kind : std::uint8_t { kFinish, kWait, kQuery, kTimer };

  Kind kind = Kind::kFinish;
  std::size_t subject = 0;  // a queue, an event or a device
  std::uint64_t entered = 0;
  std::uint64_t returned = 0;
  DeviceTime answer = 0;  // END, or the timer's reading
};

struct Story {
  bool honest = true;
  bool as_table = false;
  std::array<std::uint64_t, kStoryDevices> resolutions{};
  std::vector<StoryEvent> events;
  std::vector<StoryCall> calls;
};

Story tell_story(std::span<const std::uint8_t> choices);

// A closed and sealed trace of the story.
std::string trace_of(const Story& story);

}  // namespace clwitness::fuzz
