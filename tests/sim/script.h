#pragma once

#include <CL/cl.h>

#include <bitset>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <vector>

// The language of CLWITNESS_SIM. README.md says what each word does.
namespace clwitness::sim {

// Wide enough for any 64-bit count of nanoseconds.
using Number = long double;

enum Counter : std::uint8_t { kQueued, kSubmit, kStart, kEnd, kComplete, kCounterCount };

inline constexpr cl_command_type kUsmMemcpyCommand = 0x4205;
inline constexpr cl_command_type kCommandBufferCommand = 0x12A8;

// Something that the driver does to some of its commands.
struct Mode {
  enum Kind : std::uint8_t {
    // Wrong counters.
    kQueryError,
    kUnwritten,
    kZero,
    kAllOnes,
    kConstants,
    kFrozen,
    kEarly,
    kLate,
    kSwap,
    kRecycled,
    kChanging,
    kStretch,
    kQueuedAtStart,
    kIgnoreWaits,
    kStartAtSubmit,
    kHostClock,
    kJump,
    kEndWhenSeen,
    kBorrowedEnd,
    kAtSubmit,
    kRecalibrated,
    kFloatStart,
    // Honest oddities.
    kSubmitAtStart,
    kOverlap,
    kInstant,
    kLateComplete,
    kLateStatus,
    kDelay,
    kSlow,
    kSynchronous,
    kLazy,
    kBatch,
    kLateCallbacks,
    // Trouble for the layer.
    kNoCallbacks,
    kRosyCallbacks,
    kRosyQueries,
    kRosyStatus,
    kStatusBlocks,
    kStatusFlushes,
    kRefuseEvents,
    kReject,
    kFail,
    kBlock,
    kHang,
    kNeverComplete,
    kCrash,
  };

  Kind kind = kZero;
  Number strength = 0;
  std::bitset<kCounterCount> counters;
  std::vector<cl_command_type> types;  // empty for all
  std::uint64_t every = 1;
  std::uint64_t first = 1;
  std::uint64_t last = UINT64_MAX;

  std::uint64_t seen = 0;

  // Counts a command, and tells whether it is in scope.
  bool hits(cl_command_type type);
};

struct DeviceScript {
  std::string name;
  std::string version = "3.0";
  std::optional<clockid_t> follow;
  std::optional<Number> epoch;
  std::optional<Number> resolution;
  std::optional<Number> idle_stop;
  std::optional<Number> wrap_bits;
  std::optional<Number> float_age;
  Number drift_ppm = 0;
  Number wander_ppm = 0;
  Number rate = 1;
  Number tick = 1;
  Number timer_offset = 0;
  Number timer_rate = 1;
  Number latency = 5000;
  Number kernel_base = 2000;
  Number kernel_unit = 1;
  Number bytes_per_ns = 4;
  Number first_launch = 0;
  Number event_cost = 0;
  Number stamp_cost = 0;
  Number stamp_gap = 0;
  Number capacity = 65536;
  bool icd2 = false;
  bool no_timer = false;
  bool refuse_profiling = false;
  bool always_profile = false;
  bool reset_on_resume = false;
  std::vector<Mode> modes;
};

// One entry a device. Throws std::invalid_argument, naming the word, when the script is wrong.
std::vector<DeviceScript> parse_script(const std::string& text);

}  // namespace clwitness::sim
