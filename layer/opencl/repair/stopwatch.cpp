#include "layer/opencl/repair/stopwatch.h"

#include <algorithm>

#include "layer/os/process.h"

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
// A device has a habit once it has shown it this much more often than not.
constexpr int kHabit = 2;
// Some drivers pass through CL_RUNNING only for an instant, after the work.
constexpr HostTime kLeastRunningTime = 100 * kMicrosecond;

// The driver's own thread notes the end, so a host thread that is kept waiting costs no accuracy.
// Only the latest ticket counts: a callback may come long after its stopwatch has gone.
std::atomic<std::uintptr_t> latest_ticket{0};
std::atomic<std::uintptr_t> called_ticket{0};
std::atomic<HostTime> called_at{0};

void CL_CALLBACK note_completion(cl_event /*event*/, cl_int /*status*/, void* data) {
  const auto ticket = reinterpret_cast<std::uintptr_t>(data);
  if (ticket != latest_ticket) return;
  called_at = os::now();
  called_ticket = ticket;
}

}  // namespace

Stopwatch::Stopwatch(StagedDevice& device, cl_event event, HostTime began)
    : device_(device),
      cl_(device.driver),
      event_(event),
      on_cpu_((device.device.record.type & CL_DEVICE_TYPE_CPU) != 0),
      began_(began),
      queued_at_(began) {}

void Stopwatch::check_queued() {
  const HostTime asked = os::now();
  if (cl_.status_of(event_) == CL_QUEUED) queued_at_ = asked;
  // There the command itself may take this thread's core. Elsewhere a callback slows a launch down.
  if (on_cpu_) ask_for_callback();
}

void Stopwatch::ask_for_callback() {
  if (ticket_ != 0 || device_.device.version < 11 || device_.flush_blocks) return;
  ticket_ = ++latest_ticket;
  cl_->clSetEventCallback(event_, CL_COMPLETE, note_completion, reinterpret_cast<void*>(ticket_));
}

void Stopwatch::take_callback_time() {
  if (ticket_ == 0 || called_ticket != ticket_) return;
  ended_ = std::clamp<HostTime>(called_at, queued_at_, ended_);
  for (HostTime* seen : {&waiting_at_, &first_running_, &last_running_, &last_unfinished_})
    *seen = std::min(*seen, ended_);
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
  if (ended_ - flushed >= kLeastRunningTime) {
    const bool blocked = ended_ - last_asked > (ended_ - flushed) / 2;
    device_.blocked_polls = std::clamp(device_.blocked_polls + (blocked ? 1 : -1), 0, 4 * kHabit);
  }
  take_callback_time();
  if (last_running_ >= first_running_ + kLeastRunningTime) device_.shows_running = true;
  const HostTime unfinished_at =
      std::max(last_unfinished_, device_.flush_blocks ? flushed : queued_at_);
  const HostTime seen = device_.blocked_polls >= kHabit ? std::min(last_asked, ended_) : ended_;
  end_error_ = seen - std::min(seen, unfinished_at);
}

void Stopwatch::pause(HostTime now) {
  const bool running = first_running_ != 0;
  const HostTime elapsed = now - (running ? first_running_ : queued_at_);
  if (elapsed < (on_cpu_ ? kSpinOnCpu : kSpinElsewhere)) return;
  ask_for_callback();
  const HostTime step = elapsed / kPollsPerElapsed;
  os::sleep_for(running ? step : std::min(step, kLongestPauseBeforeStart));
}

HostTiming Stopwatch::timing(LaunchCost empty) const {
  HostTime start = queued_at_ + empty.typical;
  // A CPU's commands wait for a core like any thread, so there a start that was not seen is
  // unknown.
  const bool starts_promptly = !on_cpu_ || device_.flush_blocks || device_.blocked_polls >= kHabit;
  if (!device_.shows_running && starts_promptly)
    return {began_, ended_, {start - began_, empty.error + end_error_}};

  // It ran for at least as long as it was seen running, and at most since it was seen waiting.
  const HostTime earliest = std::max(queued_at_, device_.shows_running ? waiting_at_ : 0);
  const HostTime seen = last_running_ - std::min(last_running_, first_running_);
  start = std::max(std::min(start, ended_ - seen), earliest);
  return {began_,
          ended_,
          {start - began_, std::max(start - earliest, ended_ - start - seen) + empty.error}};
}

}  // namespace clwitness::layer::repair
