#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "layer/opencl/repair/placement.h"
#include "layer/opencl/state/devices.h"

namespace clwitness::layer::repair {

// What the host's clock shows for a command that does nothing, and by how much that varies.
struct LaunchCost {
  HostTime typical = 0;
  HostTime error = 0;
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

}  // namespace clwitness::layer::repair
