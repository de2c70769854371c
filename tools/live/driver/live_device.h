#pragma once

#include <set>
#include <string>
#include <vector>

#include "tools/live/driver/opencl.h"
#include "tools/live/plan/plan.h"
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
  kUserEvents,
  kFineGrainSvm,
  kNvCreateBuffer,
  kKernelClock,
  kPtx,  // inline assembly for NVIDIA's GPUs
};

// How fast one device runs the kernels of session.h, by the host's clock.
struct Speed {
  double ns_per_iteration = 1;
  double ns_per_work_item = 0;

  // What `spin` must be given for the action to last its duration; 0 stands for `empty`.
  std::uint32_t iterations(const Action& action) const;
};

// The kinds of memory that the host and a running kernel may both be able to see.
enum class SharedMemory : std::uint8_t { kHostPointer, kAllocated, kNvHostBuffer, kFineGrainSvm };

// How handshakes work on a device; see handshake.h.
struct HandshakeSetup {
  SharedMemory memory = {};
  double ns_per_turn = 0;  // of the kernel's loop
  // Some drivers run a kernel inside the call that submits it, so that the host cannot answer.
  bool runs_beside_host = false;

  bool works() const { return ns_per_turn > 0; }
};

// A device of this machine, in a form that outlives the process that asked the driver.
struct LiveDevice {
  std::size_t platform_index = 0;
  std::size_t device_index = 0;
  std::size_t number = 0;  // among the devices of all platforms
  // Its name and its platform's are also parts of another device's.
  bool has_namesake = false;
  Device identity;
  std::set<Feature> features;
  std::set<Feature> unwanted;  // by the user
  std::size_t max_work_group = 0;
  Extent max_local_size = {};
  // Both are measured only when they are needed.
  Speed speed;
  HandshakeSetup handshake;

  // Supported, and wanted.
  bool has(Feature feature) const {
    return features.contains(feature) && !unwanted.contains(feature);
  }
};

struct DeviceHandles {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
};

// These two call OpenCL.
std::vector<LiveDevice> query_devices();
DeviceHandles open_device(const LiveDevice& device);

struct DeviceChoice {
  // Each is a part of a name, in either letter case, or empty for any.
  std::string platform;
  std::string device;  // may also match the platform's name
  std::set<Feature> unwanted;
};

// Finding none is an InputError.
std::vector<LiveDevice> chosen_devices(const std::vector<LiveDevice>& devices,
                                       const DeviceChoice& choice);

// Each as "NAME" (PLATFORM), for a message.
std::string device_list(const std::vector<LiveDevice>& devices);

}  // namespace clwitness::live
