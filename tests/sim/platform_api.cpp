// The platform, its devices and their timers, and contexts.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "tests/sim/api.h"
#include "tests/sim/engine.h"

namespace clwitness::sim {
namespace {

constexpr char kExtensions[] =
    "cl_khr_icd cl_khr_create_command_queue cl_khr_command_buffer cl_intel_unified_shared_memory";
constexpr cl_device_type kDeviceType = CL_DEVICE_TYPE_GPU;

cl_platform_id make_platform() {
  const char* text = std::getenv("CLWITNESS_SIM");
  auto* platform = new _cl_platform_id;
  try {
    for (DeviceScript& script : parse_script(text ? text : "")) {
      platform->devices.push_back(
          new _cl_device_id{{}, Device(std::move(script), platform->devices.size())});
    }
  } catch (const std::invalid_argument& error) {
    // A test with a mistyped fault must not pass on an honest driver.
    std::fprintf(stderr, "CLWITNESS_SIM: %s\n", error.what());
    std::abort();
  }
  if (platform->devices[0]->state.script.icd2) leave_dispatch_to_loader();
  return platform;
}

std::string version_text(cl_device_id device) {
  return "OpenCL " + device->state.script.version + " simulated";
}

bool has_timer(cl_device_id device) {
  return !device->state.script.no_timer && device->state.script.version >= "2.1";
}

cl_int describe_platform(cl_platform_id platform, cl_uint name, Info info) {
  switch (name) {
    case CL_PLATFORM_PROFILE:
      return info.text("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
      return info.text(version_text(platform->devices[0]));
    case CL_PLATFORM_NAME:
      return info.text("Simulated platform");
    case CL_PLATFORM_VENDOR:
      return info.text("clwitness");
    case CL_PLATFORM_EXTENSIONS:
      return info.text(kExtensions);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return info.text("SIM");
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
      return info.of<cl_ulong>(has_timer(platform->devices[0]));
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int describe_limits(cl_uint name, Info info) {
  switch (name) {
    case CL_DEVICE_VENDOR_ID:
      return info.of<cl_uint>(0);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return info.of<cl_uint>(8);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
      return info.of<cl_uint>(1000);
    case CL_DEVICE_ADDRESS_BITS:
      return info.of<cl_uint>(64);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
      return info.of<cl_uint>(128);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
      return info.of<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return info.list<std::size_t>({1024, 1024, 1024});
    case CL_DEVICE_MAX_PARAMETER_SIZE:
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return info.of<std::size_t>(1024);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
      return info.of<std::size_t>(16384);
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return info.of<cl_ulong>(1 << 16);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return info.of<cl_ulong>(1 << 30);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return info.of<cl_bitfield>(CL_EXEC_KERNEL);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
    case CL_DEVICE_IMAGE_SUPPORT:
      return info.of<cl_bool>(CL_TRUE);
    case CL_DEVICE_SVM_CAPABILITIES:
      return info.of<cl_bitfield>(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    case CL_DEVICE_QUEUE_PROPERTIES:
      return info.of<cl_bitfield>(CL_QUEUE_PROFILING_ENABLE |
                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int describe_device(cl_device_id device, cl_uint name, Info info) {
  const DeviceScript& script = device->state.script;
  switch (name) {
    case CL_DEVICE_NAME:
      return info.text(script.name);
    case CL_DEVICE_VENDOR:
      return info.text("clwitness");
    case CL_DEVICE_VERSION:
      return info.text(version_text(device));
    case CL_DRIVER_VERSION:
      return info.text("1.0");
    case CL_DEVICE_OPENCL_C_VERSION:
      return info.text("OpenCL C 1.2");
    case CL_DEVICE_PROFILE:
      return info.text("FULL_PROFILE");
    case CL_DEVICE_EXTENSIONS:
      return info.text(kExtensions);
    case CL_DEVICE_TYPE:
      return info.of(kDeviceType);
    case CL_DEVICE_PLATFORM:
      return info.of(the_platform());
    case CL_DEVICE_PARENT_DEVICE:
      return info.of<cl_device_id>(nullptr);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return info.of(static_cast<std::size_t>(script.resolution.value_or(std::floor(script.tick))));
    default:
      return describe_limits(name, info);
  }
}

cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                    cl_device_id* devices, cl_uint* count) {
  std::size_t found = platform->devices.size();
  if (!(type & kDeviceType)) found = type & CL_DEVICE_TYPE_DEFAULT ? 1 : 0;
  if (devices) std::copy_n(platform->devices.begin(), std::min<std::size_t>(room, found), devices);
  if (count) *count = found;
  return found > 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int read_timers(cl_device_id device, cl_ulong* device_time, cl_ulong* host_time) {
  if (!has_timer(device)) return CL_INVALID_OPERATION;
  if (!device_time || !host_time) return CL_INVALID_VALUE;
  const DeviceScript& script = device->state.script;
  const auto [host, reading] = Engine::instance().read_clocks(device->state);
  *host_time = host;
  *device_time = static_cast<cl_ulong>(reading * script.timer_rate) +
                 static_cast<std::int64_t>(script.timer_offset);
  return CL_SUCCESS;
}

cl_context create_context(const cl_context_properties* properties,
                          std::vector<cl_device_id> devices, cl_int* error) {
  if (devices.empty()) return refused(CL_DEVICE_NOT_FOUND, error);
  return created(new _cl_context{{}, std::move(devices), copy_properties(properties)}, error);
}

cl_int describe_context(cl_context context, cl_uint name, Info info) {
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
      return info.of<cl_uint>(context->references);
    case CL_CONTEXT_NUM_DEVICES:
      return info.of<cl_uint>(context->devices.size());
    case CL_CONTEXT_DEVICES:
      return info.list(context->devices);
    case CL_CONTEXT_PROPERTIES:
      return info.list(context->properties);
    default:
      return CL_INVALID_VALUE;
  }
}

}  // namespace

cl_platform_id the_platform() {
  static cl_platform_id platform = make_platform();
  return platform;
}

void add_platform_api(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = get_info<describe_platform>;
  table.clGetDeviceIDs = list_devices;
  table.clGetDeviceInfo = get_info<describe_device>;
  table.clRetainDevice = table.clReleaseDevice = [](cl_device_id) { return CL_SUCCESS; };
  table.clGetDeviceAndHostTimer = read_timers;
  table.clGetHostTimer = [](cl_device_id device, cl_ulong* host_time) {
    cl_ulong device_time = 0;
    return read_timers(device, &device_time, host_time);
  };

  table.clCreateContext = [](auto properties, cl_uint count, auto devices, auto, auto, auto error) {
    return create_context(properties, {devices, devices + count}, error);
  };
  table.clCreateContextFromType = [](auto properties, cl_device_type type, auto, auto, auto error) {
    std::vector<cl_device_id> devices = the_platform()->devices;
    cl_uint count = 0;
    list_devices(the_platform(), type, 0, nullptr, &count);
    devices.resize(count);
    return create_context(properties, std::move(devices), error);
  };
  table.clRetainContext = retain;
  table.clReleaseContext = release;
  table.clGetContextInfo = get_info<describe_context>;
  table.clSetContextDestructorCallback = [](cl_context context, auto callback, void* data) {
    context->on_destruction.functions.emplace_back([=] { callback(context, data); });
    return CL_SUCCESS;
  };
}

}  // namespace clwitness::sim
