#include "layer/opencl/repair/stage_state.h"

#include <algorithm>

#include "layer/core/log.h"
#include "layer/opencl/repair/recorder_link.h"

namespace clwitness::layer::repair {
namespace {

struct Options {
  bool serialize;
  std::optional<std::vector<DeviceRepair>> profile;
};

const Options* options = nullptr;
std::atomic<StageState*> current_state{nullptr};
std::atomic<bool> staging{false};

bool has_stage_beneath(const Driver& driver, const Device& device) {
  if (device.version < 12) return false;
  const OwnCalls cl(driver);
  const auto platform =
      query_value<cl_platform_id>(cl->clGetDeviceInfo, device.handle, CL_DEVICE_PLATFORM);
  return cl->clGetExtensionFunctionAddressForPlatform(platform, kStageExtension) != nullptr;
}

// The place of the device, or of the one that it is part of, among its platform's.
std::uint32_t index_of(const Driver& driver, const Device& device) {
  if (!options->profile || options->profile->size() < 2) return 0;
  const OwnCalls cl(driver);
  const auto platform =
      query_value<cl_platform_id>(cl->clGetDeviceInfo, device.handle, CL_DEVICE_PLATFORM);
  std::array<cl_device_id, 256> all{};
  cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, all.size(), all.data(), nullptr);
  return std::ranges::find(all, device.parent != nullptr ? device.parent : device.handle) -
         all.begin();
}

const DeviceRepair* repair_for(const DeviceRecord& device, std::uint32_t index) {
  if (!options->profile) return nullptr;
  const auto matches = [&](const DeviceRepair& repair) {
    return repair.name == device.name && repair.driver_version == device.driver_version &&
           repair.platform_name == device.platform_name;
  };
  auto entry = std::ranges::find_if(*options->profile, [&](const DeviceRepair& repair) {
    return matches(repair) && repair.index == index;
  });
  if (entry == options->profile->end()) entry = std::ranges::find_if(*options->profile, matches);
  if (entry == options->profile->end()) {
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
  if (repair == nullptr && !options->serialize) return nullptr;
  return std::unique_ptr<StagedDevice>(new StagedDevice{
      .driver = driver,
      .device = device,
      .repair = repair,
      .serialized = options->serialize,
      .times_on_host = options->serialize || repair->uses(Method::kHost),
      .clock = {.factor = repair != nullptr ? repair->factor : 1,
                .tick = std::min<HostTime>(device.record.timer_resolution.value_or(1),
                                           100 * kMillisecond)}});
}

}  // namespace

StagedDevice* StageState::staged_device(const Driver& driver, const Device& device) {
  const auto find = [&] {
    return std::ranges::find_if(devices_, [&](const KnownDevice& known) {
      return known.driver == &driver && known.device == &device;
    });
  };
  std::unique_lock lock(devices_mutex_);
  if (const auto known = find(); known != devices_.end()) return known->staged.get();
  lock.unlock();
  const bool stands_aside = has_stage_beneath(driver, device);
  const std::uint32_t index = index_of(driver, device);
  lock.lock();
  if (const auto known = find(); known != devices_.end()) return known->staged.get();
  devices_.push_back(
      {&driver, &device, stands_aside ? nullptr : make_staged_device(driver, device, index)});
  return devices_.back().staged.get();
}

bool start_stage() {
  if (options != nullptr) return staging;
  const Settings& settings = recorder_settings();
  options = new Options{settings.serialize,
                        settings.repair.empty() ? std::nullopt : read_profile(settings.repair)};
  if (!options->serialize && !options->profile) return false;
  current_state = new StageState;
  os::on_fork_in_child([] { guarded([] { current_state = new StageState; }); });
  return staging = true;
}

bool stage_is_on() { return staging.load(std::memory_order_relaxed); }

StageState& stage_state() { return *current_state.load(std::memory_order_acquire); }

void give_up_staging(const std::exception& error) noexcept {
  if (staging.exchange(false)) {
    log_warning("from here on nothing is serialized or repaired: {}", error.what());
  }
}

}  // namespace clwitness::layer::repair
