#pragma once

#include <array>
#include <cstdint>

namespace clwitness {

// A little over the 15.6 ms of the coarsest system clock in use. One that seems coarser has
// stopped.
inline constexpr std::int64_t kCoarsestTick = 20'000'000;

// The coarsest tick that some readings of a clock allow.
struct TickEstimate {
  std::int64_t tick = 0;  // 0 when all readings were equal
  // Enough readings lie on its grid to say that the clock really moves in such ticks.
  bool confirmed = false;
  // The greatest common divisor of the gaps, when there were enough of them; otherwise 0.
  std::uint64_t divisor = 0;
};

// The last few distinct readings of one clock.
class RecentReadings {
 public:
  void add(std::uint64_t value) {
    ++seen_;
    if (count_ > 0 && (value == at(count_ - 1) || (count_ > 1 && value == at(count_ - 2)))) {
      last_tie_ = count_;
      return;
    }
    values_[count_++ % kSize] = value;
  }

  bool full() const { return count_ >= kSize; }
  std::uint64_t seen() const { return seen_; }
  // Whether a recent reading repeated the one before it, as those of a coarse clock do.
  bool has_ties() const { return last_tie_ > 0 && last_tie_ + kSize > count_; }

  TickEstimate estimate() const;

 private:
  static constexpr std::size_t kSize = 32;

  std::uint64_t at(std::uint64_t index) const { return values_[index % kSize]; }

  std::array<std::uint64_t, kSize> values_ = {};
  std::uint64_t count_ = 0;
  std::uint64_t seen_ = 0;
  std::uint64_t last_tie_ = 0;
};

}  // namespace clwitness
