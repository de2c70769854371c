#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/model/command_type.h"

// A plan is a sequence of OpenCL calls that holds numbers only. The probe's workload and a replayed
// trace both become one; it can be run, shrunk and written out as C.
namespace clwitness::live {

struct LiveDevice;

using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds kMicrosecond = 1'000;
inline constexpr Nanoseconds kMillisecond = 1'000'000;
inline constexpr Nanoseconds kSecond = 1'000'000'000;

// A guess, at four gigabytes a second.
constexpr Nanoseconds transfer_time(std::size_t bytes) {
  return static_cast<Nanoseconds>(bytes / 4);
}

// Stays the same when other actions come or go.
using ActionId = std::uint64_t;

using Extent = std::array<std::size_t, 3>;

constexpr std::size_t volume(const Extent& extent) { return extent[0] * extent[1] * extent[2]; }

// Halves the longest side until the volume is at most `limit`, or 1.
Extent halved_to(Extent extent, std::size_t limit);

struct PlanQueue {
  bool in_order = true;

  bool operator==(const PlanQueue&) const = default;
};

struct PlanMemory {
  enum class Kind : std::uint8_t { kBuffer, kImage, kShared };  // kShared is SVM

  Kind kind = Kind::kBuffer;
  std::uint64_t flags = 0;    // CL_MEM_FLAGS
  Extent extent = {1, 1, 1};  // an image's pixels, otherwise {bytes, 1, 1}
  std::size_t pixel_bytes = 1;

  std::size_t bytes() const { return volume(extent) * pixel_bytes; }

  bool operator==(const PlanMemory&) const = default;
};

struct Action {
  enum class Kind : std::uint8_t {
    kCommand,
    kFlush,
    kFinish,
    kWait,
    kPause,
    kCreateUserEvent,
    kSetUserEvent,
  };

  Kind kind = Kind::kCommand;
  CommandType type = 0;
  std::size_t queue = 0;
  // The commands and user events waited for, or the user event that is set.
  std::vector<ActionId> events;
  std::vector<std::size_t> memory;  // the source comes first
  // A kernel's work-items, an image command's pixels, a rectangle's bytes, or {bytes, 1, 1}.
  Extent extent = {1, 1, 1};
  Extent local_size = {};  // zeros leave it to the driver
  bool blocking = false;
  // The kernel runs until the host, after `duration`, lets it end. The action waits for that.
  bool handshake = false;
  std::uint64_t flags = 0;   // map or migration flags
  Nanoseconds duration = 0;  // of a kernel or a pause
  ActionId id = 0;

  bool is_command() const { return kind == Kind::kCommand; }
  // How many a kernel's launch needs.
  unsigned dimensions() const { return extent[2] > 1 ? 3 : extent[1] > 1 ? 2 : 1; }
  // A rough figure for any device.
  Nanoseconds expected_time() const;

  bool operator==(const Action&) const = default;
};

struct Plan {
  std::vector<PlanQueue> queues;
  std::vector<PlanMemory> memory;
  std::vector<Action> actions;
  ActionId next_id = 0;

  // Appends the action under a new id.
  ActionId add(Action action);
  std::vector<const Action*> commands() const;
  bool has_handshakes() const;
  // How much host memory the transfers need.
  std::size_t host_bytes() const;
  Nanoseconds expected_time() const;

  bool operator==(const Plan&) const = default;
};

// How often a plan is run: round after round until either limit is reached, and at least once.
struct Repetition {
  std::uint64_t rounds = 1;
  Nanoseconds duration = 0;
};

// Where a run differs from what was asked of it.
struct Deviations {
  // How many commands were not run, by reason and type.
  std::map<std::string, std::map<CommandType, std::uint64_t>> omitted;
  // Sentences on what was run in another form.
  std::set<std::string> changes;
};

// Makes any selection of actions safe to run again and again. It drops references to missing
// actions and whatever no action uses. It adds the calls without which a wait would never return,
// and those that leave every queue idle and nothing mapped.
Plan made_runnable(const Plan& plan);

// The plan as far as this device can run it, made runnable. The device's speed must be known.
Plan fitted(Plan plan, const LiveDevice& device, Deviations& deviations);

}  // namespace clwitness::live
