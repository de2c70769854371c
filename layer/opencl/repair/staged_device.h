#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "layer/opencl/repair/profile.h"
#include "layer/opencl/state/devices.h"

namespace clwitness::layer::repair {

// What the host's clock shows for a command that does nothing, and by how much that varies.
struct LaunchCost {
  HostTime typical = 0;
  HostTime error = 0;
};

// One reading of the driver's clock, and the host time that it is taken for. It is moved only when
// it must be, so that the gaps between commands stay as the driver told them.
struct Anchor {
  std::uint64_t reading = 0;
  HostTime time = 0;
};

struct DriverClock {
  double factor = 1;
  HostTime tick = 1;  // as advertised
  // The host's clock has contradicted the counters, as the profile would have them read.
  bool refuted = false;
  bool refutation_told = false;
  // The latest QUEUED of Method::kCounters, and the enqueue call in which it lay.
  std::uint64_t last_queued = 0;
  HostTime last_entered = 0;
  HostTime last_returned = 0;
  Anchor by_queued;  // for Method::kCounters
  Anchor by_start;   // for Method::kDuration, which has no use for QUEUED
};

// A device on which the stage has something to do. It is never destroyed.
struct StagedDevice {
  const Driver& driver;
  const Device& device;
  const DeviceRepair* repair;  // null when its counters are left alone
  bool serialized;
  // Some of its commands are waited for, so its callbacks go through the CallbackThread.
  // It turns true when the profile is refuted.
  std::atomic<bool> times_on_host;

  DriverClock clock;  // under the graph's lock

  // Under the same: a command of an out-of-order queue did not get past a held one.
  bool keeps_order = false;

  // Set by launch_cost().
  std::mutex cost_mutex;
  std::optional<LaunchCost> kernel_cost;
  std::optional<LaunchCost> marker_cost;
  // Its clFlush runs the commands itself, and so never returns while one of them is held back.
  std::atomic<bool> flush_blocks{false};
  // It submits nothing before a flush, and the user has not been told what that may hide.
  std::atomic<bool> lazy{false};
  std::atomic<std::uint32_t> flushing_thread{0};
  // Rises when a query of the status does not return until the command has ended, and else falls.
  std::atomic<int> blocked_polls{0};
  // The status is CL_RUNNING while a command runs, and not just for an instant.
  std::atomic<bool> shows_running{false};
};

// Null when the stage has nothing to do on the device.
StagedDevice* staged_device(const Driver& driver, const Device& device);

// The cost of launching a kernel, or any other command. It is measured the first time, with an
// empty kernel or a marker on a queue of the stage's own, in the context of the program's `queue`.
// The marker also shows whether the device's flush blocks.
LaunchCost launch_cost(StagedDevice& device, cl_command_queue queue, bool of_kernel);

}  // namespace clwitness::layer::repair
