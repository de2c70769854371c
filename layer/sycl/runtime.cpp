#include "layer/sycl/runtime.h"

#include <CL/cl.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "layer/core/log.h"

namespace clwitness::layer::sycl {
namespace {

// The answer's bytes; none when the query fails.
template <typename Query>
std::string query_bytes(Query query, Handle object, std::optional<std::uint32_t> name) {
  std::size_t size = 0;
  if (object == nullptr || !name || query(object, *name, 0, nullptr, &size) != kSuccess) return {};
  std::string bytes(size, '\0');
  return query(object, *name, size, bytes.data(), nullptr) == kSuccess ? bytes : "";
}

std::string as_text(const std::string& bytes) { return bytes.substr(0, bytes.find('\0')); }

template <typename Value>
std::optional<Value> as_value(const std::string& bytes) {
  Value value{};
  if (bytes.size() != sizeof value) return std::nullopt;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

// "level_zero", from "UR_BACKEND_LEVEL_ZERO".
std::string backend_name(std::string constant) {
  constexpr std::string_view kStem = "BACKEND_";
  const std::size_t stem = constant.find(kStem);
  if (stem == std::string::npos) return {};
  constant.erase(0, stem + kStem.size());
  for (char& c : constant) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return constant;
}

cl_device_type device_type(const std::string& constant) {
  if (constant == "UR_DEVICE_TYPE_CPU") return CL_DEVICE_TYPE_CPU;
  return constant == "UR_DEVICE_TYPE_GPU" ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ACCELERATOR;
}

}  // namespace

const Runtime* Runtime::open(const void* caller) {
  const std::string path = os::library_path(caller);
  os::Library loader = os::open_library(path);
  // Since 2026 the SYCL library holds Unified Runtime and exports none of it. The same release
  // lies beside it as a library, and works on the same objects.
  const bool own_copy = loader == nullptr || os::find_symbol(loader, "urLoaderInit") == nullptr;
  if (own_copy) {
    const std::string directory = path.substr(0, path.find_last_of("/\\") + 1);
    loader = os::open_library(directory +
                              (path.ends_with(".dll") ? "ur_loader.dll" : "libur_loader.so.0"));
  }

  std::unique_ptr<Runtime> opened(new Runtime(loader));
  std::string lacking = loader == nullptr ? "library ur_loader" : opened->find_functions();
  if (lacking.empty()) lacking = opened->find_constants();
  if (lacking.empty() && own_copy) lacking = opened->start_own_copy();
  os::take_library_error();
  if (lacking.empty()) return opened.release();
  log_warning("SYCL calls are not recorded: the release of {} has no usable {}", path, lacking);
  return nullptr;
}

std::string Runtime::find_functions() {
  std::string lacking;
  const auto find = [&](auto& function, const char* name) {
    if (!os::find_symbol(loader_, name, function)) lacking = name;
  };
  find(query_platform_, "urPlatformGetInfo");
  find(query_device_, "urDeviceGetInfo");
  find(query_kernel_, "urKernelGetInfo");
  find(query_event_, "urEventGetInfo");
  find(query_counter_, "urEventGetProfilingInfo");
  find(retain_event_, "urEventRetain");
  find(release_event_, "urEventRelease");
  return lacking;
}

std::string Runtime::find_constants() {
  std::string lacking;
  const auto find = [&](const char* printer, const std::string& name) {
    const std::optional<std::uint32_t> value = vocabulary_.value_of(printer, name);
    if (!value) lacking = name;
    return value.value_or(0);
  };
  const auto flag = [&](const std::string& name) {
    return find("urPrintQueueFlags", "UR_QUEUE_FLAG_" + name);
  };
  const auto status = [&](const std::string& name) {
    return find("urPrintEventStatus", "UR_EVENT_STATUS_" + name);
  };
  const auto counter = [&](const std::string& name) {
    return find("urPrintProfilingInfo", "UR_PROFILING_INFO_COMMAND_" + name);
  };
  constants_ = {
      .out_of_order_flag = flag("OUT_OF_ORDER_EXEC_MODE_ENABLE"),
      .profiling_flag = flag("PROFILING_ENABLE"),
      .discard_events_flag = flag("DISCARD_EVENTS"),
      .queue_properties_type = find("urPrintStructureType", "UR_STRUCTURE_TYPE_QUEUE_PROPERTIES"),
      .kernel_name = find("urPrintKernelInfo", "UR_KERNEL_INFO_FUNCTION_NAME"),
      .execution_status = find("urPrintEventInfo", "UR_EVENT_INFO_COMMAND_EXECUTION_STATUS"),
      .statuses = {status("COMPLETE"), status("RUNNING"), status("SUBMITTED"), status("QUEUED")},
      .counters = {counter("QUEUED"), counter("SUBMIT"), counter("START"), counter("END"),
                   counter("COMPLETE")}};
  const QueueProperties sample{.type = constants_.queue_properties_type,
                               .flags = constants_.profiling_flag};
  if (lacking.empty() && !vocabulary_.reads_as_profiling(sample)) return "ur_queue_properties_t";
  return lacking;
}

// With only one backend in use, the copy calls an adapter of its own, which must be started too.
std::string Runtime::start_own_copy() {
  Result (*start)(std::uint32_t flags, Handle configuration) = nullptr;
  Result (*get_adapters)(std::uint32_t, Handle*, std::uint32_t*) = nullptr;
  if (!os::find_symbol(loader_, "urLoaderInit", start) || start(0, nullptr) != kSuccess)
    return "urLoaderInit";
  std::uint32_t count = 0;
  if (!os::find_symbol(loader_, "urAdapterGet", get_adapters) ||
      get_adapters(0, nullptr, &count) != kSuccess)
    return "urAdapterGet";
  std::vector<Handle> adapters(count);
  return get_adapters(count, adapters.data(), nullptr) == kSuccess ? "" : "urAdapterGet";
}

std::int32_t Runtime::trace_status(std::uint32_t status) const {
  const auto known = std::ranges::find(constants_.statuses, status);
  return known != constants_.statuses.end() ? known - constants_.statuses.begin() : -1;
}

std::int32_t Runtime::status_of(Handle event) const {
  std::uint32_t status = 0;
  const Result result =
      query_event_(event, constants_.execution_status, sizeof status, &status, nullptr);
  return result == kSuccess ? trace_status(status) : CL_QUEUED;
}

Result Runtime::read_counter(Handle event, std::size_t counter, std::uint64_t& value) const {
  return query_counter_(event, constants_.counters[counter], sizeof value, &value, nullptr);
}

std::string Runtime::device_info(Handle device, std::string_view name) const {
  return query_bytes(query_device_, device, vocabulary_.value_of("urPrintDeviceInfo", name));
}

std::string Runtime::platform_info(Handle platform, std::string_view name) const {
  return query_bytes(query_platform_, platform, vocabulary_.value_of("urPrintPlatformInfo", name));
}

DeviceRecord Runtime::describe_device(Handle device) const {
  const auto constant = [&](const char* printer, const std::string& bytes) {
    return vocabulary_.name_of(printer, as_value<std::uint32_t>(bytes).value_or(UINT32_MAX));
  };
  Handle platform =
      as_value<Handle>(device_info(device, "UR_DEVICE_INFO_PLATFORM")).value_or(nullptr);
  const std::string backend = platform_info(platform, "UR_PLATFORM_INFO_BACKEND");
  return {
      .name = as_text(device_info(device, "UR_DEVICE_INFO_NAME")),
      .vendor = as_text(device_info(device, "UR_DEVICE_INFO_VENDOR")),
      .version = as_text(device_info(device, "UR_DEVICE_INFO_VERSION")),
      .driver_version = as_text(device_info(device, "UR_DEVICE_INFO_DRIVER_VERSION")),
      .platform_name = as_text(platform_info(platform, "UR_PLATFORM_INFO_NAME")),
      .platform_version = as_text(platform_info(platform, "UR_PLATFORM_INFO_VERSION")),
      .type =
          device_type(constant("urPrintDeviceType", device_info(device, "UR_DEVICE_INFO_TYPE"))),
      .timer_resolution =
          as_value<std::size_t>(device_info(device, "UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION")),
      .api = Api::kSycl,
      // The second is its name until 2025.1.
      .backend = backend_name(constant("urPrintBackend", backend) +
                              constant("urPrintPlatformBackend", backend))};
}

std::string Runtime::kernel_name(Handle kernel) const {
  return as_text(query_bytes(query_kernel_, kernel, constants_.kernel_name));
}

bool Runtime::shares_host_memory(Handle device) const {
  return device_info(device, "UR_DEVICE_INFO_HOST_UNIFIED_MEMORY").starts_with('\1');
}

bool Runtime::supports_profiling(Handle device) const {
  const std::string flags = device_info(device, "UR_DEVICE_INFO_QUEUE_PROPERTIES");
  return (as_value<std::uint32_t>(flags).value_or(0) & constants_.profiling_flag) != 0;
}

}  // namespace clwitness::layer::sycl
