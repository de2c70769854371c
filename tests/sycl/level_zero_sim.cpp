// A simulated Level Zero driver, just thick enough for the SYCL runtime's real adapter. The loader
// takes it through ZE_ENABLE_ALT_DRIVERS.
//
// One engine runs commands in the order in which they are appended. They take real time. Transfers
// move their bytes, and kernels compute nothing. CLWITNESS_ZE_SIM names a fault or a habit:
//   zero-timer  zeDeviceGetGlobalTimestamps gives zeros, so SYCL's command_submit is 0
//   idle-stop   the device's clock stops after a millisecond without work
//   integrated  the device shares the host's memory, so the adapter signals maps from the host
//   wrap        stamps are 32 bits of 52 ns, and wrap for the third time 100 ms after the first use
//   barriers    prints a line for each barrier
#include <level_zero/ze_ddi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

namespace {

constexpr ze_result_t kOk = ZE_RESULT_SUCCESS;
constexpr auto kSucceed = [](auto... /*arguments*/) { return kOk; };

constexpr std::uint64_t kMillisecond = 1'000'000;
constexpr std::uint64_t kKernelTime = 2 * kMillisecond;
constexpr std::uint64_t kShortTime = 2000;
constexpr std::uint64_t kNever = UINT64_MAX;

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("CLWITNESS_ZE_SIM");
  return fault != nullptr && fault == name;
}

std::uint32_t stamp_bits() { return has_fault("wrap") ? 32 : 60; }

std::uint64_t tick() { return has_fault("wrap") ? 52 : 1; }

std::uint64_t host_now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * 1000 * kMillisecond + time.tv_nsec;
}

struct Event {
  std::uint64_t done = kNever;  // on the host's clock
  ze_kernel_timestamp_data_t ticks{};
};

struct Engine {
  // What the device's clock reads at a time no earlier than the last append.
  std::uint64_t ticks(std::uint64_t time) const {
    return std::min(time, has_fault("idle-stop") ? busy_until + kMillisecond : kNever) - behind;
  }

  std::mutex lock;
  std::uint64_t busy_until = host_now();
  std::uint64_t behind = busy_until - 1000 * kMillisecond;
  std::map<const char*, std::pair<std::size_t, ze_memory_type_t>, std::greater<>> allocations;
};
Engine& engine = *new Engine;

void set_clock_near_wrap() {
  static bool set = false;
  if (!has_fault("wrap") || std::exchange(set, true)) return;
  engine.behind = host_now() + 100 * kMillisecond - (3 * tick() << 32);
}

Event& event_at(ze_event_handle_t handle) { return *reinterpret_cast<Event*>(handle); }

ze_result_t run(std::uint64_t duration, ze_event_handle_t signal, std::uint64_t* stamp = nullptr) {
  const std::lock_guard locked(engine.lock);
  set_clock_near_wrap();
  const std::uint64_t start = std::max(host_now(), engine.busy_until);
  const std::uint64_t ticks = engine.ticks(start);
  const std::uint64_t mask = (std::uint64_t{1} << stamp_bits()) - 1;
  engine.behind = start - ticks;
  engine.busy_until = start + duration;
  if (signal != nullptr)
    event_at(signal) = {engine.busy_until,
                        {ticks / tick() & mask, (ticks + duration) / tick() & mask}};
  if (stamp != nullptr) *stamp = ticks / tick();
  return kOk;
}

ze_result_t wait_until(const std::uint64_t& time, std::uint64_t timeout) {
  const std::uint64_t began = host_now();
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(20))) {
    const std::lock_guard locked(engine.lock);
    if (host_now() >= time) return kOk;
    if (host_now() - began >= timeout) return ZE_RESULT_NOT_READY;
  }
}

ze_result_t wait_for_engine(std::uint64_t timeout) {
  return wait_until(engine.busy_until, timeout);
}

// Objects without a state only need distinct handles.
template <typename Handle, typename Object = char>
ze_result_t make(Handle* handle, Object object = {}) {
  *handle = reinterpret_cast<Handle>(new Object(std::move(object)));
  return kOk;
}

template <typename Handle>
ze_result_t list_one(std::uint32_t* count, Handle* handles) {
  static char object;
  if (handles != nullptr) *handles = reinterpret_cast<Handle>(&object);
  *count = 1;
  return kOk;
}

constexpr auto kListNone = [](auto /*object*/, std::uint32_t* count, auto /*items*/) {
  *count = 0;
  return kOk;
};

ze_result_t allocate(ze_memory_type_t type, std::size_t size, std::size_t alignment,
                     void** memory) {
  if (posix_memalign(memory, std::max<std::size_t>(alignment, 4096), size) != 0) {
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  }
  const std::lock_guard locked(engine.lock);
  engine.allocations[static_cast<char*>(*memory)] = {size, type};
  return kOk;
}

}  // namespace

#define TABLE(Name, name)                                                         \
  extern "C" ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t /*version*/, \
                                                    ze_##name##_dditable_t* table)

TABLE(Global, global) {
  table->pfnInit = kSucceed;
  return kOk;
}

TABLE(Driver, driver) {
  table->pfnGet = list_one;
  table->pfnGetExtensionProperties = kListNone;
  table->pfnGetExtensionFunctionAddress = [](auto...) { return ZE_RESULT_ERROR_INVALID_ARGUMENT; };
  table->pfnGetApiVersion = [](auto, ze_api_version_t* version) {
    *version = ZE_API_VERSION_1_4;
    return kOk;
  };
  table->pfnGetProperties = [](auto, ze_driver_properties_t* driver) {
    driver->driverVersion = 1 << 24 | 3 << 16 | 30000;
    return kOk;
  };
  return kOk;
}

TABLE(Device, device) {
  table->pfnGet = [](auto, auto count, auto devices) { return list_one(count, devices); };
  table->pfnGetSubDevices = kListNone;
  table->pfnGetMemoryProperties = kListNone;
  table->pfnGetCacheProperties = kListNone;
  table->pfnGetModuleProperties = kSucceed;
  table->pfnGetImageProperties = kSucceed;
  table->pfnGetProperties = [](auto, ze_device_properties_t* device) {
    device->type = ZE_DEVICE_TYPE_GPU;
    device->vendorId = 0x8086;
    device->maxMemAllocSize = 1 << 30;
    const bool in_hertz = device->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    device->timerResolution = in_hertz ? 1000 * kMillisecond / tick() : tick();
    device->timestampValidBits = 60;
    device->kernelTimestampValidBits = stamp_bits();
    device->flags = has_fault("integrated") ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0;
    std::strcpy(device->name, "Simulated Level Zero device");
    return kOk;
  };
  table->pfnGetComputeProperties = [](auto, ze_device_compute_properties_t* limits) {
    limits->maxTotalGroupSize = limits->maxGroupSizeX = limits->maxGroupSizeY = 256;
    limits->maxGroupSizeZ = 256;
    limits->maxGroupCountX = limits->maxGroupCountY = limits->maxGroupCountZ = 1 << 30;
    return kOk;
  };
  table->pfnGetMemoryAccessProperties = [](auto, ze_device_memory_access_properties_t* access) {
    access->hostAllocCapabilities = access->deviceAllocCapabilities =
        access->sharedSingleDeviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
    return kOk;
  };
  table->pfnGetCommandQueueGroupProperties = [](auto, std::uint32_t* count, auto groups) {
    *count = 1;
    if (groups == nullptr) return kOk;
    groups->flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
    groups->maxMemoryFillPatternSize = 128;
    groups->numQueues = 1;
    return kOk;
  };
  table->pfnGetGlobalTimestamps = [](auto, std::uint64_t* host, std::uint64_t* device) {
    const std::lock_guard locked(engine.lock);
    set_clock_near_wrap();
    *host = host_now();
    *device = engine.ticks(*host) / tick();
    if (has_fault("zero-timer")) *host = *device = 0;
    return kOk;
  };
  return kOk;
}

TABLE(Context, context) {
  table->pfnCreate = [](auto, auto, auto context) { return make(context); };
  table->pfnDestroy = kSucceed;
  table->pfnMakeMemoryResident = kSucceed;
  return kOk;
}

TABLE(Mem, mem) {
  table->pfnAllocHost = [](auto, auto, auto size, auto alignment, auto memory) {
    return allocate(ZE_MEMORY_TYPE_HOST, size, alignment, memory);
  };
  table->pfnAllocDevice = [](auto, auto, auto size, auto alignment, auto, auto memory) {
    return allocate(ZE_MEMORY_TYPE_DEVICE, size, alignment, memory);
  };
  table->pfnAllocShared = [](auto, auto, auto, auto size, auto alignment, auto, auto memory) {
    return allocate(ZE_MEMORY_TYPE_SHARED, size, alignment, memory);
  };
  table->pfnFree = kSucceed;
  table->pfnFreeExt = kSucceed;
  table->pfnGetAllocProperties = [](auto, const void* address, auto properties, auto device) {
    const std::lock_guard locked(engine.lock);
    const auto* byte = static_cast<const char*>(address);
    const auto below = engine.allocations.lower_bound(byte);
    const bool ours =
        below != engine.allocations.end() && byte < below->first + below->second.first;
    properties->type = ours ? below->second.second : ZE_MEMORY_TYPE_UNKNOWN;
    properties->pageSize = 4096;
    std::uint32_t count = 0;
    return list_one(&count, device);
  };
  return kOk;
}

TABLE(CommandQueue, command_queue) {
  table->pfnCreate = [](auto, auto, auto, auto queue) { return make(queue); };
  table->pfnDestroy = kSucceed;
  table->pfnExecuteCommandLists = kSucceed;
  table->pfnSynchronize = [](auto, auto timeout) { return wait_for_engine(timeout); };
  return kOk;
}

TABLE(Fence, fence) {
  table->pfnCreate = [](auto, auto, auto fence) { return make(fence); };
  table->pfnDestroy = table->pfnReset = kSucceed;
  table->pfnQueryStatus = [](auto) { return wait_for_engine(0); };
  table->pfnHostSynchronize = [](auto, auto timeout) { return wait_for_engine(timeout); };
  return kOk;
}

TABLE(CommandList, command_list) {
  table->pfnCreate = [](auto, auto, auto, auto list) { return make(list); };
  table->pfnCreateImmediate = [](auto, auto, auto, auto list) { return make(list); };
  table->pfnDestroy = table->pfnClose = table->pfnReset = kSucceed;
  table->pfnAppendWaitOnEvents = kSucceed;
  table->pfnAppendSignalEvent = [](auto, auto signal) { return run(0, signal); };
  table->pfnAppendBarrier = [](auto, auto signal, auto, auto) {
    if (has_fault("barriers")) std::puts("barrier");
    return run(kShortTime, signal);
  };
  table->pfnAppendWriteGlobalTimestamp = [](auto, auto stamp, auto signal, auto, auto) {
    return run(kShortTime, signal, stamp);
  };
  table->pfnAppendLaunchKernel = [](auto, auto, auto, auto signal, auto, auto) {
    return run(kKernelTime, signal);
  };
  table->pfnAppendMemoryCopy = [](auto, auto to, auto from, auto size, auto signal, auto, auto) {
    std::memcpy(to, from, size);
    return run(kShortTime, signal);
  };
  table->pfnAppendMemoryCopyRegion = [](auto, void* to, auto, auto, auto, const void* from,
                                        auto region, auto, auto, auto signal, auto, auto) {
    // The tests copy only whole buffers.
    std::memcpy(to, from, region->width * region->height * std::max(region->depth, 1U));
    return run(kShortTime, signal);
  };
  // zeCommandListHostSynchronize is newer than Debian's headers, and next in the table.
  using Synchronize = ze_result_t (*)(ze_command_list_handle_t, std::uint64_t);
  *reinterpret_cast<Synchronize*>(&table->pfnAppendImageCopyFromMemoryExt +
                                  1) = [](auto, auto timeout) { return wait_for_engine(timeout); };
  table->pfnAppendMemoryFill = [](auto, void* to, auto pattern, auto period, auto size, auto signal,
                                  auto, auto) {
    for (std::size_t at = 0; at < size; at += period) {
      std::memcpy(static_cast<char*>(to) + at, pattern, period);
    }
    return run(kShortTime, signal);
  };
  return kOk;
}

TABLE(EventPool, event_pool) {
  table->pfnCreate = [](auto, auto, auto, auto, auto pool) { return make(pool); };
  table->pfnDestroy = kSucceed;
  return kOk;
}

TABLE(Event, event) {
  table->pfnCreate = [](auto, auto, auto event) { return make(event, Event{}); };
  table->pfnDestroy = kSucceed;
  table->pfnHostSignal = [](auto event) { return event_at(event).done = 0, kOk; };
  table->pfnHostReset = [](auto event) { return event_at(event) = {}, kOk; };
  table->pfnQueryStatus = [](auto event) { return wait_until(event_at(event).done, 0); };
  table->pfnHostSynchronize = [](auto event, auto timeout) {
    return wait_until(event_at(event).done, timeout);
  };
  table->pfnQueryKernelTimestamp = [](auto event, ze_kernel_timestamp_result_t* result) {
    *result = {event_at(event).ticks, event_at(event).ticks};
    return wait_until(event_at(event).done, 0);
  };
  return kOk;
}

TABLE(Module, module) {
  table->pfnCreate = [](auto, auto, auto, auto module, auto log) {
    if (log != nullptr) *log = nullptr;
    return make(module);
  };
  table->pfnDestroy = kSucceed;
  table->pfnGetProperties = kSucceed;
  return kOk;
}

TABLE(Kernel, kernel) {
  table->pfnCreate = [](auto, const ze_kernel_desc_t* description, auto kernel) {
    return make(kernel, std::string(description->pKernelName));
  };
  table->pfnDestroy = kSucceed;
  table->pfnSetGroupSize = kSucceed;
  table->pfnSetArgumentValue = kSucceed;
  table->pfnSetIndirectAccess = kSucceed;
  table->pfnGetProperties = [](auto, ze_kernel_properties_t* kernel) {
    kernel->numKernelArgs = 16;
    return kOk;
  };
  table->pfnSuggestGroupSize = [](auto, auto, auto, auto, auto x, auto y, auto z) {
    *x = *y = *z = 1;
    return kOk;
  };
  table->pfnGetName = [](auto kernel, std::size_t* size, char* text) {
    const std::string& name = *reinterpret_cast<std::string*>(kernel);
    if (text != nullptr) std::memcpy(text, name.c_str(), std::min(*size, name.size() + 1));
    *size = name.size() + 1;
    return kOk;
  };
  return kOk;
}
