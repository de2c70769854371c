// An OpenCL driver that runs nothing, so that a tracer's own cost stands alone.
//
// A launch without an event only returns. An event costs what it must in any driver: an allocation
// and one reading of the clock. With CLWITNESS_NO_WORK_STALL set, no event ever completes.

#include <CL/cl_icd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>

namespace {

cl_icd_dispatch dispatch;
const bool kStalled = std::getenv("CLWITNESS_NO_WORK_STALL") != nullptr;
const bool kFreshAddresses = std::getenv("CLWITNESS_NO_WORK_FRESH_ADDRESSES") != nullptr;

struct Object {
  const cl_icd_dispatch* table = &dispatch;
  std::atomic<cl_uint> references{1};
  const void* owner = nullptr;  // an event's queue, or a queue's context
  cl_ulong value = 0;           // an event's time, or a queue's properties
};

Object platform;
Object device;

Object& object(void* handle) { return *static_cast<Object*>(handle); }

template <typename Handle>
Handle create(cl_int* error, const void* owner = nullptr, cl_ulong value = 0) {
  if (error != nullptr) *error = CL_SUCCESS;
  return reinterpret_cast<Handle>(new Object{.owner = owner, .value = value});
}

template <typename Handle>
cl_int retain(Handle handle) {
  ++object(handle).references;
  return CL_SUCCESS;
}

template <typename Handle>
cl_int release(Handle handle) {
  const bool is_kept = kFreshAddresses && !std::is_same_v<Handle, cl_event>;
  if (--object(handle).references == 0 && !is_kept) delete &object(handle);
  return CL_SUCCESS;
}

template <typename... Arguments>
cl_int succeed(Arguments... /*arguments*/) {
  return CL_SUCCESS;
}

struct Answer {
  std::size_t room;
  void* out;
  std::size_t* size;

  template <typename Value>
  cl_int operator()(const Value& value) const {
    if (out != nullptr && room < sizeof value) return CL_INVALID_VALUE;
    if (out != nullptr) std::memcpy(out, &value, sizeof value);
    if (size != nullptr) *size = sizeof value;
    return CL_SUCCESS;
  }
};

// The names of different kinds of object never clash, so one function answers for all.
template <typename Handle>
cl_int get_info(Handle handle, cl_uint name, std::size_t room, void* out, std::size_t* size) {
  const Answer answer{room, out, size};
  switch (name) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return answer(cl_int{kStalled ? CL_QUEUED : CL_COMPLETE});
    case CL_PROFILING_COMMAND_QUEUED:
    case CL_PROFILING_COMMAND_SUBMIT:
    case CL_PROFILING_COMMAND_START:
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
      return answer(object(handle).value + (name - CL_PROFILING_COMMAND_QUEUED));
    case CL_EVENT_COMMAND_QUEUE:
    case CL_QUEUE_CONTEXT:
      return answer(object(handle).owner);
    case CL_QUEUE_PROPERTIES:
      return answer(object(handle).value);
    case CL_EVENT_REFERENCE_COUNT:
    case CL_QUEUE_REFERENCE_COUNT:
    case CL_KERNEL_REFERENCE_COUNT:
    case CL_PROGRAM_REFERENCE_COUNT:
    case CL_CONTEXT_REFERENCE_COUNT:
      return answer(object(handle).references.load());
    case CL_QUEUE_DEVICE:
    case CL_CONTEXT_DEVICES:
      return answer(&device);
    case CL_DEVICE_PLATFORM:
      return answer(&platform);
    case CL_DEVICE_TYPE:
      return answer(cl_device_type{CL_DEVICE_TYPE_ACCELERATOR});
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return answer(std::size_t{1});
    case CL_KERNEL_FUNCTION_NAME:
      return answer("nothing");
    case CL_PLATFORM_VERSION:
    case CL_DEVICE_VERSION:
      return answer("OpenCL 2.0 no work");
    case CL_PLATFORM_EXTENSIONS:
    case CL_DEVICE_EXTENSIONS:
      return answer("cl_khr_icd");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return answer("NOWORK");
    case CL_PLATFORM_NAME:
    case CL_DEVICE_NAME:
      return answer("No work");
    default:
      return CL_INVALID_VALUE;
  }
}

template <typename Handle>
cl_int list_one(Object& only, Handle* out, cl_uint* count) {
  if (out != nullptr) *out = reinterpret_cast<Handle>(&only);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int launch(cl_command_queue queue, cl_kernel, cl_uint, const std::size_t*, const std::size_t*,
              const std::size_t*, cl_uint, const cl_event*, cl_event* event) {
  if (event == nullptr) return CL_SUCCESS;
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  *event = create<cl_event>(nullptr, queue, now.tv_sec * 1'000'000'000ULL + now.tv_nsec);
  return CL_SUCCESS;
}

void fill_dispatch_table() {
  cl_icd_dispatch& d = dispatch;
  d.clGetDeviceIDs = [](auto, cl_device_type type, auto, auto out, auto count) {
    const bool wanted = (type & (CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_DEFAULT)) != 0;
    return wanted ? list_one(device, out, count) : CL_DEVICE_NOT_FOUND;
  };
  d.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* error) {
    return create<cl_context>(error);
  };
  d.clCreateCommandQueue = [](auto context, auto, auto properties, cl_int* error) {
    return create<cl_command_queue>(error, context, properties);
  };
  d.clCreateProgramWithSource = [](auto, auto, auto, auto, cl_int* error) {
    return create<cl_program>(error);
  };
  d.clCreateKernel = [](auto, auto, cl_int* error) { return create<cl_kernel>(error); };
  d.clGetExtensionFunctionAddressForPlatform = [](auto, auto) -> void* { return nullptr; };
  d.clEnqueueNDRangeKernel = launch;
  d.clCreateBuffer = [](auto, auto, auto, auto, cl_int* error) { return create<cl_mem>(error); };
  d.clBuildProgram = succeed;
  d.clSetKernelArg = succeed;
  d.clFlush = d.clFinish = succeed;
  d.clWaitForEvents = succeed;
  d.clGetPlatformInfo = get_info;
  d.clGetDeviceInfo = get_info;
  d.clGetContextInfo = get_info;
  d.clGetCommandQueueInfo = get_info;
  d.clGetProgramInfo = get_info;
  d.clGetKernelInfo = get_info;
  d.clGetEventInfo = d.clGetEventProfilingInfo = get_info;
  d.clRetainEvent = retain;
  d.clReleaseEvent = release;
  d.clRetainCommandQueue = retain;
  d.clReleaseCommandQueue = release;
  d.clReleaseKernel = release;
  d.clReleaseProgram = release;
  d.clReleaseMemObject = release;
  d.clReleaseContext = release;
}

cl_int get_platforms(cl_uint /*room*/, cl_platform_id* out, cl_uint* count) {
  // Only once, or the shim's hooks would be wiped out.
  if (dispatch.clFinish == nullptr) fill_dispatch_table();
  return list_one(platform, out, count);
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  const std::string_view wanted = name;
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(get_platforms);
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(get_info<cl_platform_id>);
  return nullptr;
}
