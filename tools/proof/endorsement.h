#pragma once

#include <cstdint>

namespace clwitness {

// Durations are confirmed when the host's clock bounds their total this closely.
inline constexpr std::int64_t kConfirmedPpm = 250'000;

// The claim that a total agrees with the host's clock, with every term. In nanoseconds.
struct Endorsement {
  std::int64_t total = 0;
  // The true total is no more, by the host's windows, and no less, by handshakes.
  std::int64_t at_most = 0;
  std::int64_t at_least = 0;
  // The part of `total` that the host cannot assign: what shares a window with another kernel, and
  // what ticks and launch costs blur.
  std::int64_t uncertain = 0;
  std::int64_t within_ppm = 0;  // of `total`
};

}  // namespace clwitness
