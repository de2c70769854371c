#include "layer/state/sampler.h"

#include <algorithm>

namespace clwitness::layer {

bool Sampler::choose(std::uint64_t kind) {
  if (one_in_ == 0) return false;
  constexpr std::uint64_t kAlwaysChosen = 5;
  constexpr std::size_t kMostKinds = 1 << 14;
  if (times_seen_.size() == kMostKinds) times_seen_.clear();
  const std::uint64_t seen = ++times_seen_[kind];
  const std::uint64_t odds = std::min(seen, kAlwaysChosen * one_in_);

  // Knuth's 64-bit linear congruential generator, whose high half is the random one.
  random_ = random_ * 6364136223846793005ULL + 1442695040888963407ULL;
  return static_cast<double>(random_ >> 32) * static_cast<double>(odds) < kAlwaysChosen * 0x1p32;
}

}  // namespace clwitness::layer
