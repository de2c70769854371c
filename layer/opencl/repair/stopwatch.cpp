#include "layer/opencl/repair/stopwatch.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "layer/opencl/repair/turn.h"

namespace clwitness::layer::repair {
namespace {

constexpr HostTime kMicrosecond = 1000;

// A sleep takes 50 us or more, so a short command is polled without one. On a CPU that takes a
// core from the command itself.
constexpr HostTime kSpinOnCpu = 100 * kMicrosecond;
constexpr HostTime kSpinElsewhere = 5 * kMillisecond;
// Later polls are this share of the time so far apart. The start of a command that has waited long
// must still be seen closely.
constexpr HostTime kPollsPerElapsed = 128;
constexpr HostTime kLongestPauseBeforeStart = 200 * kMicrosecond;
// Some drivers pass through CL_RUNNING only for an instant, after the work.
constexpr HostTime kLeastRunningTime = 100 * kMicrosecond;

}  // namespace

Stopwatch::Stopwatch(StagedDevice& device, cl_event event, HostTime began)
    : device_(device),
      cl_(device.driver),
      event_(event),
      spin_time_((device.device.record.type & CL_DEVICE_TYPE_CPU) != 0 ? kSpinOnCpu
                                                                       : kSpinElsewhere),
      began_(began),
      queued_at_(began) {}

void Stopwatch::check_queued() {
  const HostTime asked = os::now();
  if (cl_.status_of(event_) == CL_QUEUED) queued_at_ = asked;
}

cl_int Stopwatch::await(bool overtakes) {
  const HostTime start = os::now();
  for (;;) {
    const HostTime asked = os::now();
    const cl_int status = cl_.status_of(event_);
    ended_ = os::now();
    const HostTime patience = overtakes && status != CL_RUNNING ? kPatience / 10 : kPatience;
    if (status == CL_COMPLETE) note_end(start, asked);
    if (status <= CL_COMPLETE || asked > start + patience) return status;
    last_unfinished_ = asked;
    if (status == CL_RUNNING) {
      if (first_running_ == 0) first_running_ = ended_;
      last_running_ = asked;
    } else {
      waiting_at_ = asked;
    }
    pause(ended_);
  }
}

// A command ends between two polls, unless a call of the driver's waits for it and so ends with it.
// A thread that was descheduled in its last poll looks the same, but not most of the time.
void Stopwatch::note_end(HostTime flushed, HostTime last_asked) {
  constexpr int kHabit = 2;
  if (ended_ - flushed >= kLeastRunningTime) {
    const bool blocked = ended_ - last_asked > (ended_ - flushed) / 2;
    device_.blocked_polls = std::clamp(device_.blocked_polls + (blocked ? 1 : -1), 0, 4 * kHabit);
  }
  const HostTime unfinished_at =
      std::max(last_unfinished_, device_.flush_blocks ? flushed : queued_at_);
  end_error_ = (device_.blocked_polls >= kHabit ? last_asked : ended_) - unfinished_at;
}

void Stopwatch::pause(HostTime now) const {
  const bool running = first_running_ != 0;
  const HostTime elapsed = now - (running ? first_running_ : queued_at_);
  if (elapsed < spin_time_) return;
  const HostTime step = elapsed / kPollsPerElapsed;
  std::this_thread::sleep_for(
      std::chrono::nanoseconds(running ? step : std::min(step, kLongestPauseBeforeStart)));
}

HostTiming Stopwatch::timing(LaunchCost empty) const {
  HostTime start = queued_at_ + empty.typical;
  HostTime error = empty.error;
  if (last_running_ >= first_running_ + kLeastRunningTime && waiting_at_ > start) {
    start = waiting_at_;
    error += first_running_ - waiting_at_;
  }
  return {began_, ended_, {start - began_, error + end_error_}};
}

}  // namespace clwitness::layer::repair
