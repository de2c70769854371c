#pragma once

#include <vector>

#include "tools/durations/launch.h"

namespace clwitness::durations {

// The timed commands of a time in which, for all that the host knew, one device always had work.
// A long one is handed on in parts.
class BusyStretch {
 public:
  // In the order in which they ran.
  const std::vector<Launch>& launches() const { return launches_; }
  bool continues_earlier_part() const { return continued_; }
  bool has_one_queue() const { return one_queue_; }
  // Whether something that the trace does not time may have run between its END and `done`.
  bool is_disturbed(const Launch& launch) const { return disturbed_at_ >= launch.ready; }

  bool ends_before(const Launch& launch) const { return launch.ready >= busy_until_; }
  bool is_full() const { return launches_.size() >= kPartSize; }

  // `launch.fits()` must hold.
  void add(const Launch& launch) {
    if (!launches_.empty()) {
      one_queue_ &= launch.queue == launches_.back().queue && launch.in_order;
      one_thread_ &= launch.thread == launches_.back().thread;
    }
    busy_until_ = std::max(busy_until_, launch.done);
    launches_.push_back(launch);
  }

  // Work that the trace does not time was given to the driver at `from`, and is over by `until`.
  void disturb(HostTime from, HostTime until = kNoTime) {
    if (from < busy_until_) disturbed_at_ = std::max(disturbed_at_, from);
    untimed_until_ = std::max(untimed_until_, until);
  }
  bool has_untimed_work_at(HostTime time) const { return time < untimed_until_; }

  // Passes the launches so far to `take`, and forgets them.
  template <typename Take>
  void hand_on(bool ended, Take take) {
    // Only the calls of one thread on one queue give the order by themselves.
    if (!one_queue_ || !one_thread_) sort_by_start();
    take(*this);
    launches_.clear();
    continued_ = !ended;
    if (ended) one_queue_ = one_thread_ = true;
  }

 private:
  static constexpr std::size_t kPartSize = 4096;

  void sort_by_start();

  std::vector<Launch> launches_;
  HostTime busy_until_ = kNoTime;
  HostTime disturbed_at_ = kNoTime;
  HostTime untimed_until_ = kNoTime;
  bool continued_ = false;
  bool one_queue_ = true;
  bool one_thread_ = true;
};

}  // namespace clwitness::durations
