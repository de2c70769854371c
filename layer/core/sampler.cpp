#include "layer/core/sampler.h"

#include <algorithm>

namespace clwitness::layer {

// Knuth's 64-bit linear congruential generator, whose high half is the random one.
double Sampler::uniform() {
  random_ = random_ * 6364136223846793005ULL + 1442695040888963407ULL;
  return static_cast<double>(static_cast<std::uint32_t>(random_ >> 32)) * 0x1p-32;
}

void Sampler::begin_cluster(const Chances& chances) {
  chances_ = chances;
  draw_ = uniform();
  takes_all_ = chances.added_events == 1 && share_ == 1;
}

Choice Sampler::draw(std::uint64_t kind, bool has_event) {
  constexpr double kAlwaysChosen = 5;
  constexpr std::size_t kMostKinds = 1 << 14;
  if (kind != latest_kind_) {
    latest_kind_ = 0;
    if (times_seen_.size() == kMostKinds) times_seen_.clear();
    latest_times_seen_ = &times_seen_[kind];
    latest_kind_ = kind;
  }
  const double seen = ++*latest_times_seen_;
  const double favour = seen <= kAlwaysChosen || chances_.favours_rare ? kAlwaysChosen : 0;
  const double of_cluster = has_event ? chances_.own_events : chances_.added_events;
  const double of_command = has_event ? 1 : share_;
  const double own_draw = uniform();
  if (own_draw * seen >= favour && (draw_ >= of_cluster || own_draw >= of_command)) {
    return {.recorded = !leaves_out(), .gets_event = false};
  }

  const double as_rare = std::min(favour / seen, 1.0);
  const double chance = as_rare + of_cluster * std::max(of_command - as_rare, 0.0);
  if (of_command == 0) return {.gets_event = false};
  return {.gets_event = !has_event,
          .odds = static_cast<std::uint32_t>(std::min(16 / chance - 15.5, 0x1p31))};
}

}  // namespace clwitness::layer
