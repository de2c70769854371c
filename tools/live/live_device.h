#pragma once

#include <string>
#include <vector>

#include "tools/live/opencl.h"
#include "tools/live/plan.h"
#include "tools/model/trace_info.h"

namespace clwitness::live {

// What a command may need of a device.
enum class Feature : std::uint8_t {
  kOpenCl11,
  kOpenCl12,
  kImages,
  kSvm,
  kSvmMigration,
  kNativeKernels,
  kCommandBuffers,
  kOutOfOrder,
};

// A device of this machine, in a form that outlives the process that asked the driver.
struct LiveDevice {
  std::size_t platform_index = 0;
  std::size_t device_index = 0;
  Device identity;
  std::vector<Feature> features;
  std::size_t max_work_group = 0;
  Extent max_local_size = {};

  bool has(Feature feature) const;
};

struct DeviceHandles {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
};

// These two call OpenCL.
std::vector<LiveDevice> query_devices();
DeviceHandles open_device(const LiveDevice& device);

// The devices whose name, or whose platform's name, holds `name` in either letter case. Finding
// none is an InputError.
std::vector<LiveDevice> devices_named(const std::vector<LiveDevice>& devices,
                                      const std::string& name);

}  // namespace clwitness::live
