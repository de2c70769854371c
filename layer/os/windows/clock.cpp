#include "layer/os/clock.h"

#include <windows.h>

#include <atomic>

namespace clwitness::layer::os {
namespace {

constexpr std::uint64_t kSecond = 1'000'000'000;

std::uint64_t counter_frequency() {
  LARGE_INTEGER frequency;
  QueryPerformanceFrequency(&frequency);
  return frequency.QuadPart;
}

const std::uint64_t kCounterFrequency = counter_frequency();

// Both readings are coarse, so only a clear change counts.
HostTime time_asleep() {
  constexpr std::int64_t kClearChangeMs = 200;
  static std::atomic<std::int64_t> known_ms{0};
  const std::int64_t since_boot_ms = GetTickCount64();
  ULONGLONG awake = 0;
  QueryUnbiasedInterruptTime(&awake);
  const std::int64_t asleep_ms = since_boot_ms - static_cast<std::int64_t>(awake / 10'000);
  if (asleep_ms > known_ms + kClearChangeMs) known_ms = asleep_ms;
  return known_ms * kMillisecond;
}

}  // namespace

HostTime now() {
  LARGE_INTEGER counter;
  QueryPerformanceCounter(&counter);
  const std::uint64_t ticks = counter.QuadPart;
  return ticks / kCounterFrequency * kSecond +
         ticks % kCounterFrequency * kSecond / kCounterFrequency;
}

const char* host_clock_name() { return "QueryPerformanceCounter"; }

HostTime host_tick() { return (kSecond + kCounterFrequency - 1) / kCounterFrequency; }

std::uint64_t monotonic_time() { return now() - time_asleep(); }

// The performance counter runs on in sleep.
std::uint64_t time_since_boot() { return now(); }

std::uint64_t time_since_1970() {
  constexpr std::uint64_t kFrom1601To1970 = 116'444'736'000'000'000;
  FILETIME time;
  GetSystemTimePreciseAsFileTime(&time);
  return ((std::uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) - kFrom1601To1970) * 100;
}

}  // namespace clwitness::layer::os
