#include <algorithm>

#include "layer/core/log.h"
#include "layer/opencl/repair/stage_state.h"

namespace clwitness::layer::repair {
namespace {

bool has_stage_beneath(const Driver& driver, const Device& device) {
  if (device.version < 12) return false;
  const OwnCalls cl(driver);
  const auto platform =
      query_value<cl_platform_id>(cl->clGetDeviceInfo, device.handle, CL_DEVICE_PLATFORM);
  return cl->clGetExtensionFunctionAddressForPlatform(platform, kStageExtension) != nullptr;
}

// The place of the device, or of the one that it is part of, among its platform's.
std::uint32_t index_of(const Driver& driver, const Device& device) {
  if (repair_profile == nullptr || repair_profile->size() < 2) return 0;
  const OwnCalls cl(driver);
  const auto platform =
      query_value<cl_platform_id>(cl->clGetDeviceInfo, device.handle, CL_DEVICE_PLATFORM);
  std::array<cl_device_id, 256> all{};
  cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, all.size(), all.data(), nullptr);
  return std::ranges::find(all, device.parent != nullptr ? device.parent : device.handle) -
         all.begin();
}

const DeviceRepair* repair_for(const DeviceRecord& device, std::uint32_t index) {
  if (repair_profile == nullptr) return nullptr;
  const auto matches = [&](const DeviceRepair& repair) {
    return repair.name == device.name && repair.driver_version == device.driver_version &&
           repair.platform_name == device.platform_name;
  };
  auto entry = std::ranges::find_if(*repair_profile, [&](const DeviceRepair& repair) {
    return matches(repair) && repair.index == index;
  });
  if (entry == repair_profile->end()) entry = std::ranges::find_if(*repair_profile, matches);
  if (entry == repair_profile->end()) {
    log_warning("{} is not repaired: the profile has no entry for it with driver {}", device.name,
                device.driver_version);
    return nullptr;
  }
  if (!entry->refusal.empty()) log_warning("{} is not repaired: {}", device.name, entry->refusal);
  return entry->method != Method::kNone ? &*entry : nullptr;
}

std::unique_ptr<StagedDevice> make_staged_device(const Driver& driver, const Device& device,
                                                 std::uint32_t index) {
  const DeviceRepair* repair = repair_for(device.record, index);
  const bool serialize = recorder_settings().serialize;
  if (repair == nullptr && !serialize) return nullptr;
  return std::unique_ptr<StagedDevice>(new StagedDevice{
      .driver = driver,
      .device = device,
      .repair = repair,
      .serialized = serialize,
      .times_on_host = serialize || repair->uses(Method::kHost),
      .clock = {.factor = repair != nullptr ? repair->factor : 1,
                .tick = std::min<HostTime>(device.record.timer_resolution.value_or(1),
                                           100 * kMillisecond)}});
}

}  // namespace

StagedDevice* staged_device(const Driver& driver, const Device& device) {
  auto& devices = stage_state->devices;
  std::unique_lock lock(stage_state->devices_mutex);
  if (const auto known = devices.find({&driver, &device}); known != devices.end())
    return known->second.get();
  lock.unlock();
  const bool stands_aside = has_stage_beneath(driver, device);
  const std::uint32_t index = index_of(driver, device);
  lock.lock();
  const auto [entry, is_new] = devices.try_emplace({&driver, &device});
  if (is_new && !stands_aside) entry->second = make_staged_device(driver, device, index);
  return entry->second.get();
}

}  // namespace clwitness::layer::repair
