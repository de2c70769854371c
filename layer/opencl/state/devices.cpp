#include "layer/opencl/state/devices.h"

#include "layer/core/lifetime.h"

namespace clwitness::layer {
namespace {

std::array<GrowOnlyList<Device>, 1024> known_devices;

void describe_device(const cl_icd_dispatch& next, Device& device) {
  const auto text = [&](cl_device_info name) {
    return query_text(next.clGetDeviceInfo, device.handle, name);
  };
  const auto platform =
      query_value<cl_platform_id>(next.clGetDeviceInfo, device.handle, CL_DEVICE_PLATFORM);
  const auto platform_text = [&](cl_platform_info name) {
    return platform != nullptr ? query_text(next.clGetPlatformInfo, platform, name) : "";
  };
  DeviceRecord& record = device.record;
  record = {
      .id = ++last_device_id,
      .name = text(CL_DEVICE_NAME),
      .vendor = text(CL_DEVICE_VENDOR),
      .version = text(CL_DEVICE_VERSION),
      .driver_version = text(CL_DRIVER_VERSION),
      .platform_name = platform_text(CL_PLATFORM_NAME),
      .platform_version = platform_text(CL_PLATFORM_VERSION),
      .type = query_value<cl_device_type>(next.clGetDeviceInfo, device.handle, CL_DEVICE_TYPE)};
  std::size_t resolution = 0;
  if (next.clGetDeviceInfo(device.handle, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof resolution,
                           &resolution, nullptr) == CL_SUCCESS) {
    record.timer_resolution = resolution;
  }
  device.version = std::min(version_in(record.version), version_in(record.platform_version));
  device.compute_units =
      query_value<cl_uint>(next.clGetDeviceInfo, device.handle, CL_DEVICE_MAX_COMPUTE_UNITS);
  if (device.version >= 12 && next.clGetExtensionFunctionAddressForPlatform != nullptr &&
      text(CL_DEVICE_EXTENSIONS).find("cl_khr_suggested_local_work_size") != std::string::npos) {
    device.suggest_local_size = next.clGetExtensionFunctionAddressForPlatform(
        platform, "clGetKernelSuggestedLocalWorkSizeKHR");
  }
  device.has_timer = device.version >= 21 && next.clGetDeviceAndHostTimer != nullptr &&
                     query_value<cl_ulong>(next.clGetPlatformInfo, platform,
                                           CL_PLATFORM_HOST_TIMER_RESOLUTION) != 0;
}

}  // namespace

Device& learn_device(const Driver& driver, cl_device_id handle) {
  const auto parent =
      query_value<cl_device_id>(driver.next.clGetDeviceInfo, handle, CL_DEVICE_PARENT_DEVICE);
  return known_devices[hash_handle(handle) % known_devices.size()].find_or_add(
      [&](const Device& known) { return known.handle == handle && known.parent == parent; },
      [&](Device& device) {
        device.handle = handle;
        device.parent = parent;
        describe_device(driver.next, device);
        if (parent == nullptr) close_trace_at_exit();
      });
}

void sample_timer(ThreadState& thread, const Driver& driver, Device& device) {
  if (!device.has_timer || thread.recording.file.stopped()) return;
  const HostTime entered = os::now();
  if (entered < device.next_timer_sample.load(std::memory_order_relaxed)) return;
  device.next_timer_sample.store(entered + kUpkeepInterval, std::memory_order_relaxed);
  cl_ulong device_time = 0;
  cl_ulong host_time = 0;
  if (driver.next.clGetDeviceAndHostTimer(device.handle, &device_time, &host_time) == CL_SUCCESS) {
    write_timer_sample(thread.writer, {entered, thread.stamp()}, device, device_time, host_time);
  } else {
    device.next_timer_sample.store(UINT64_MAX, std::memory_order_relaxed);
  }
}

}  // namespace clwitness::layer
