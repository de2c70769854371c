#pragma once

#include <algorithm>
#include <array>

#include "layer/os/clock.h"

namespace clwitness::layer {

// The median of the latest few measurements, which a stall or a first call does not move.
class Typical {
 public:
  void note(HostTime measured) {
    latest_[count_++ % latest_.size()] = measured;
    auto sorted = latest_;
    const std::size_t used = std::min(count_, sorted.size());
    std::nth_element(sorted.begin(), sorted.begin() + (used - 1) / 2, sorted.begin() + used);
    value_ = static_cast<double>(
        std::min(sorted[(used - 1) / 2], settled() ? UINT64_MAX : kMostAtFirst));
  }
  bool settled() const { return count_ >= latest_.size(); }
  double value() const { return value_; }

 private:
  static constexpr HostTime kMostAtFirst = 20'000;

  double value_ = 0;
  std::size_t count_ = 0;
  std::array<HostTime, 8> latest_{};
};

// What recording costs one thread on its driver, in nanoseconds. It is measured on the program's
// own commands.
struct CostMeter {
  // Too short to measure.
  static constexpr double kCounting = 30;
  static constexpr double kBeforeCall = 50;
  // More than this is taken for the command's own time, until a call without an event shows it.
  static constexpr double kMostAssumed = 10'000;

  // The enqueue calls that did not get an event of the recorder's, and those that did.
  struct Calls {
    Typical plain;
    Typical with_event;
  };

  double host_times() const { return kBeforeCall + after_call.value(); }
  double own_event() const { return host_times() + collecting.value(); }

  // The host and the device work at the same time, so the slower of them sets the pace.
  double added_event() const {
    const bool returns = returning.with_event.value() > 0;
    const auto& [plain, with_event] = returns ? returning : blocking;
    double on_host = plain.settled() ? with_event.value() - plain.value() : with_event.value() / 2;
    if (!returns || !plain.settled()) on_host = std::min(on_host, kMostAssumed);
    // If events ever seemed free, no call would go without one to correct that.
    const double least = std::max(with_event.value() / 16, on_device.value());
    return collecting.value() + std::max(on_host, std::min(least, kMostAssumed));
  }

  Calls returning;
  Calls blocking;
  Typical after_call;  // the recorder's own work on a command
  Typical collecting;  // reading and releasing one event
  // From one command's END to the START of the next, which was ready: the time to stamp them.
  Typical on_device;
};

}  // namespace clwitness::layer
