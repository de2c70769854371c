// SYCL's command_submit comes from no event. The runtime reads the device's clock when the program
// submits, keeps the value, and enqueues afterwards. So it is found again in the timer's calls.

#include "layer/sycl/hooks.h"
#include "layer/sycl/objects.h"

namespace clwitness::layer::sycl {
namespace {

// The runtime reads both clocks now and then. In between it reads only the driver's host clock, and
// adds the difference that it last saw.
std::optional<std::uint64_t> device_time(const Call& call, Device& device) {
  if (device.left_to_opencl) return std::nullopt;
  const auto* on_device = call[kDeviceTime];
  const auto* on_host = call[kHostTime];
  if (on_device != nullptr && on_host != nullptr) {
    device.clock_offset = *on_device - *on_host;
    device.has_clock_offset = true;
    write_timer_sample(call.thread().writer, call.times(), device, *on_device, *on_host);
  }
  if (on_device != nullptr) return *on_device;
  if (on_host != nullptr && device.has_clock_offset) return *on_host + device.clock_offset;
  return std::nullopt;
}

void note_timer(Call& call) {
  Handle handle = call[kDevice];
  const std::optional<std::uint64_t> value =
      call.result == kSuccess ? device_time(call, learn_device(call, handle)) : std::nullopt;
  auto& timer = call.history.timer;
  timer.device = handle;
  timer.latest = value ? SubmitTime{call.times().entered, *value} : SubmitTime{};
  ++timer.unclaimed;
  timer.waited = false;
}

}  // namespace

const Hook kReadTimer{.needs = parameter_bits(kDevice, kDeviceTime, kHostTime),
                      .after = note_timer};

SubmitTime claim_submit_time(const Call& call) {
  auto& timer = call.history.timer;
  const Timing timing = call.signature.function->timing;
  if (timing == Timing::kInternal) {
    // It may prepare a buffer for the kernel that the reading was taken for.
    if (timer.unclaimed == 1) timer.unclaimed = 0;
    return {};
  }
  // Several readings in a row belong to commands that were put off, or time a host task.
  if (timer.unclaimed > 1 || timer.device != call.queue->device->handle) timer = {};
  const SubmitTime submit = !timer.waited || call.has(kKernel) ? timer.latest : SubmitTime{};
  timer.unclaimed = 0;
  // The kernel that this transfer prepares may follow, from the same submission.
  if (timing != Timing::kBuffer) timer = {};
  const bool given = call.queue->profiling == Profiling::kAsked && timing != Timing::kTag;
  return given ? submit : SubmitTime{};
}

void forget_submit_time(const Call& call) {
  auto& timer = call.history.timer;
  if (timer.unclaimed > 0) timer = {};
  timer.waited = true;
}

}  // namespace clwitness::layer::sycl
