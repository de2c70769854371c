#include "layer/core/sampler.h"

#include <algorithm>

namespace clwitness::layer {

bool Sampler::choose(std::uint64_t kind) {
  if (one_in_ == 0) return false;
  constexpr std::uint64_t kAlwaysChosen = 5;
  constexpr std::size_t kMostKinds = 1 << 14;
  const std::uint64_t common = kAlwaysChosen * one_in_;
  std::uint64_t odds = common;
  if (kind != common_kind_) {
    if (times_seen_.size() == kMostKinds) times_seen_.clear();
    odds = std::min(++times_seen_[kind], common);
    if (odds == common) common_kind_ = kind;
  }

  // Knuth's 64-bit linear congruential generator, whose high half is the random one.
  random_ = random_ * 6364136223846793005ULL + 1442695040888963407ULL;
  return static_cast<double>(random_ >> 32) * static_cast<double>(odds) < kAlwaysChosen * 0x1p32;
}

}  // namespace clwitness::layer
