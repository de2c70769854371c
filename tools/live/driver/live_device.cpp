#include "tools/live/driver/live_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cstdio>

#include "tools/base/error.h"
#include "tools/base/text.h"

namespace clwitness::live {
namespace {

template <typename Query, typename Handle>
std::string info_text(Query query, Handle handle, cl_uint name) {
  std::size_t size = 0;
  if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  query(handle, name, size, text.data(), nullptr);
  return valid_utf8(text.c_str());
}

std::string device_text(cl_device_id device, cl_device_info name) {
  return info_text(CLWITNESS_CL(clGetDeviceInfo), device, name);
}

std::string platform_text(cl_platform_id platform, cl_platform_info name) {
  return info_text(CLWITNESS_CL(clGetPlatformInfo), platform, name);
}

// Zero when the driver does not answer.
template <typename Value>
Value device_value(cl_device_id device, cl_device_info name) {
  Value value{};
  CLWITNESS_CL(clGetDeviceInfo)(device, name, sizeof value, &value, nullptr);
  return value;
}

// "OpenCL 2.1 ..." as 21.
int version_number(const std::string& version) {
  int major = 0;
  int minor = 0;
  return std::sscanf(version.c_str(), "OpenCL %1d.%1d", &major, &minor) == 2 ? major * 10 + minor
                                                                             : 10;
}

template <typename Handle, typename Query, typename... Arguments>
std::vector<Handle> handles(Query query, Arguments... arguments) {
  cl_uint count = 0;
  if (query(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> found(count);
  require(query(arguments..., count, found.data(), nullptr), "list the devices");
  return found;
}

auto platform_handles() { return handles<cl_platform_id>(CLWITNESS_CL(clGetPlatformIDs)); }

auto device_handles(cl_platform_id platform) {
  return handles<cl_device_id>(CLWITNESS_CL(clGetDeviceIDs), platform, CL_DEVICE_TYPE_ALL);
}

std::set<Feature> features_of(cl_device_id device, const Device& identity) {
  // Calling a function that is newer than the platform may crash, or never return.
  const int version =
      std::min(version_number(identity.version), version_number(identity.platform_version));
  const auto flags = [&](cl_device_info name) { return device_value<cl_bitfield>(device, name); };
  const bool images = device_value<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE;
  const bool svm = version >= 20 && flags(CL_DEVICE_SVM_CAPABILITIES) != 0;
  const std::string extensions = device_text(device, CL_DEVICE_EXTENSIONS) + ' ';
  const auto lists = [&](const std::string& name) {
    return boost::contains(extensions, name + ' ');
  };
  const std::pair<Feature, bool> answers[] = {
      {Feature::kOpenCl11, version >= 11},
      {Feature::kOpenCl12, version >= 12},
      {Feature::kImages, images && version >= 12},
      {Feature::kSvm, svm},
      {Feature::kSvmMigration, svm && version >= 21},
      {Feature::kNativeKernels, flags(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL},
      {Feature::kCommandBuffers, lists("cl_khr_command_buffer")},
      {Feature::kOutOfOrder,
       flags(CL_DEVICE_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
      {Feature::kUserEvents, version >= 11},
      {Feature::kFineGrainSvm,
       svm && (flags(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0},
      {Feature::kNvCreateBuffer, version >= 12 && lists("cl_nv_create_buffer")},
      {Feature::kKernelClock, lists("cl_khr_kernel_clock")},
      {Feature::kPtx, lists("cl_nv_device_attribute_query")},
  };
  std::set<Feature> features;
  for (const auto& [feature, present] : answers) {
    if (present) features.insert(feature);
  }
  return features;
}

void describe(cl_platform_id platform, cl_device_id device, LiveDevice& live) {
  live.identity = {.name = device_text(device, CL_DEVICE_NAME),
                   .vendor = device_text(device, CL_DEVICE_VENDOR),
                   .version = device_text(device, CL_DEVICE_VERSION),
                   .driver = device_text(device, CL_DRIVER_VERSION),
                   .platform = platform_text(platform, CL_PLATFORM_NAME),
                   .platform_version = platform_text(platform, CL_PLATFORM_VERSION)};
  live.features = features_of(device, live.identity);
  live.max_work_group = device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  live.max_local_size = device_value<Extent>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
}

bool is_named(const Device& device, std::string_view part) {
  return boost::icontains(device.name, part) || boost::icontains(device.platform, part);
}

// A whole name must be able to single out "GPU 1" from "GPU 10".
void prefer_whole_name(std::vector<LiveDevice>& devices, std::string Device::*field,
                       const std::string& name) {
  const auto is_other = [&](const LiveDevice& device) { return device.identity.*field != name; };
  if (!name.empty() && !std::ranges::all_of(devices, is_other)) std::erase_if(devices, is_other);
}

}  // namespace

std::uint32_t Speed::iterations(const Action& action) const {
  const double launch = ns_per_work_item * static_cast<double>(volume(action.extent) - 1);
  const double count = (static_cast<double>(action.duration) - launch) / ns_per_iteration;
  return static_cast<std::uint32_t>(std::clamp<double>(count, 0, UINT32_MAX));
}

std::vector<LiveDevice> query_devices() {
  std::vector<LiveDevice> found;
  const std::vector<cl_platform_id> platforms = platform_handles();
  for (std::size_t p = 0; p < platforms.size(); ++p) {
    const std::vector<cl_device_id> devices = device_handles(platforms[p]);
    for (std::size_t d = 0; d < devices.size(); ++d) {
      describe(platforms[p], devices[d], found.emplace_back(LiveDevice{p, d, found.size()}));
    }
  }
  for (LiveDevice& device : found) {
    device.has_namesake = std::ranges::count_if(found, [&](const LiveDevice& other) {
                            return is_named(other.identity, device.identity.name) &&
                                   is_named(other.identity, device.identity.platform);
                          }) > 1;
  }
  return found;
}

DeviceHandles open_device(const LiveDevice& device) {
  const std::vector<cl_platform_id> platforms = platform_handles();
  if (device.platform_index < platforms.size()) {
    cl_platform_id platform = platforms[device.platform_index];
    const std::vector<cl_device_id> devices = device_handles(platform);
    if (device.device_index < devices.size() &&
        device_text(devices[device.device_index], CL_DEVICE_NAME) == device.identity.name) {
      return {platform, devices[device.device_index]};
    }
  }
  throw std::runtime_error("the device is no longer listed");
}

std::vector<LiveDevice> chosen_devices(const std::vector<LiveDevice>& devices,
                                       const DeviceChoice& choice) {
  std::vector<LiveDevice> found;
  for (const LiveDevice& device : devices) {
    const Device& identity = device.identity;
    if (boost::icontains(identity.platform, choice.platform) && is_named(identity, choice.device)) {
      found.emplace_back(device).unwanted = choice.unwanted;
    }
  }
  if (found.empty()) {
    const std::string on =
        choice.platform.empty() ? "" : fmt::format(" on the platform \"{}\"", choice.platform);
    const std::string named =
        choice.device.empty() ? "is" : fmt::format("matches \"{}\"", choice.device);
    throw InputError(fmt::format("no device {}{}; here: {}", named, on, device_list(devices)));
  }
  prefer_whole_name(found, &Device::platform, choice.platform);
  prefer_whole_name(found, &Device::name, choice.device);
  return found;
}

std::string device_list(const std::vector<LiveDevice>& devices) {
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const LiveDevice& device : devices) {
    names.push_back(fmt::format("\"{}\" ({})", device.identity.name, device.identity.platform));
  }
  return listed(names);
}

}  // namespace clwitness::live
