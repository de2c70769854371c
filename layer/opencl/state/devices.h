#pragma once

#include "layer/core/recording.h"
#include "layer/opencl/state/driver.h"

namespace clwitness::layer {

struct Device : DeviceState {
  // What a profiling query gets on a queue without the flag: one answer for each counter and for
  // any other name, with enough room for the value and without. Only errors are kept, so
  // CL_SUCCESS stands for an answer that is not yet known.
  using UnprofiledAnswers = std::array<std::atomic<cl_int>, 2 * (kCounters + 1)>;

  cl_device_id handle = nullptr;
  // A sub-device's address can come back as part of another device, with another clock.
  cl_device_id parent = nullptr;
  // The lower of the platform's and the device's, such as 12 for OpenCL 1.2. A later version's
  // slot may be filled and still never return.
  int version = 0;
  bool has_timer = false;
  std::uint32_t compute_units = 0;
  void* suggest_local_size = nullptr;  // clGetKernelSuggestedLocalWorkSizeKHR, if it has that

  std::atomic<HostTime> next_timer_sample{0};
  UnprofiledAnswers unprofiled_answers{};
  std::atomic<bool> answers_unprofiled{false};
  std::atomic<bool> answer_foreseen{false};

  // Asking an older driver for COMPLETE would reach the program's error callback.
  std::size_t counter_count() const { return version >= 20 ? kCounters : kCounters - 1; }
};

// Asks the driver, so `handle` must be valid.
Device& learn_device(const Driver& driver, cl_device_id handle);

// Records clGetDeviceAndHostTimer, at most once an interval and only where it exists.
void sample_timer(ThreadState& thread, const Driver& driver, Device& device);

}  // namespace clwitness::layer
