#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

namespace clwitness {

// Nanoseconds into the run, under 2^60 in size. Add Process::host_origin for the raw reading.
using HostTime = std::int64_t;

inline constexpr HostTime kNoTime = std::numeric_limits<HostTime>::min();

constexpr bool is_known(HostTime time) { return time != kNoTime; }

// A raw reading of a device's clock. Its epoch is arbitrary, so it may wrap.
using DeviceTime = std::uint64_t;

constexpr std::int64_t device_gap(DeviceTime from, DeviceTime to) {
  return static_cast<std::int64_t>(to - from);
}

enum Counter : std::uint8_t { kQueued, kSubmit, kStart, kEnd, kComplete };

inline constexpr std::size_t kCounterCount = 5;
inline constexpr std::array kAllCounters = {kQueued, kSubmit, kStart, kEnd, kComplete};

constexpr std::string_view counter_name(Counter counter) {
  constexpr std::string_view kNames[] = {"QUEUED", "SUBMIT", "START", "END", "COMPLETE"};
  return kNames[counter];
}

// One answer of clGetEventProfilingInfo.
struct Reading {
  enum class State : std::uint8_t { kAbsent, kValue, kFailed, kUnwritten };

  DeviceTime value = 0;
  std::int32_t error = 0;  // when kFailed
  State state = State::kAbsent;

  bool has_value() const { return state == State::kValue; }
};

}  // namespace clwitness
