#pragma once

#include <algorithm>
#include <deque>

#include "tools/model/observer.h"

namespace clwitness::durations {

// The latest times in which some thread did nothing but wait for the device.
class HostWaits {
 public:
  void add(HostTime entered, HostTime returned) {
    if (waits_.size() == kKept) waits_.pop_front();
    waits_.push_back({entered, returned});
  }

  void add(const Call& call) {
    const bool blocks = call.kind == Call::Kind::kFinish || call.kind == Call::Kind::kWait;
    const bool spins =
        call.kind == Call::Kind::kPoll && call.repeats > 0 &&
        static_cast<std::uint64_t>(call.returned - call.entered) / call.repeats <= kSlack;
    if ((blocks || spins) && call.result == 0) add(call.entered, call.returned);
  }

  // When the wait that ended at `done` began; kNoTime if the host learnt of it in another way.
  HostTime began(HostTime done) const {
    const auto wait = std::ranges::lower_bound(waits_, done - kSlack, {}, &Wait::returned);
    return wait != waits_.end() && wait->returned <= done + kSlack ? wait->entered : kNoTime;
  }

 private:
  static constexpr std::size_t kKept = 1U << 13;
  static constexpr std::int64_t kSlack = 20'000;

  struct Wait {
    HostTime entered = 0;
    HostTime returned = 0;
  };

  std::deque<Wait> waits_;
};

}  // namespace clwitness::durations
