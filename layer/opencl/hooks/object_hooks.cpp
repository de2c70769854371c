#include "layer/core/milestone.h"
#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/hooks/bodies.h"

namespace clwitness::layer {
namespace {

using ContextCallback = void(CL_CALLBACK*)(const char*, const void*, std::size_t, void*);
using MemoryCallback = void(CL_CALLBACK*)(cl_mem, void*);

// Only such a program can tell when a memory object dies.
std::atomic<bool> uses_memory_callbacks{false};

// Whether the program found a device, in case it makes no queue.
void note_device_search(cl_int result, cl_device_type wanted) {
  if (result == CL_SUCCESS) reach(Milestone::kFoundDevice);
  if (result != CL_DEVICE_NOT_FOUND) return;
  reach(wanted == CL_DEVICE_TYPE_GPU ? Milestone::kFoundNoGpu : Milestone::kFoundNoDevice);
}

}  // namespace

cl_int list_devices(Call& call, decltype(&clGetDeviceIDs) real, cl_platform_id platform,
                    cl_device_type type, cl_uint capacity, cl_device_id* out, cl_uint* count) {
  const cl_int result = call.forward(real, platform, type, capacity, out, count);
  note_device_search(result, type);
  return result;
}

cl_context create_context_of_type(Call& call, decltype(&clCreateContextFromType) real,
                                  const cl_context_properties* properties, cl_device_type type,
                                  ContextCallback notify, void* data, cl_int* error_out) {
  ErrorCode error;
  const HostTime entered = os::now();
  cl_context context =
      call.forward(real, properties, type, notify, data, error.substitute(error_out));
  note_device_search(error.result(context), type);
  // Without a device there must be no trace, so that `clwitness run` says what was missing.
  if (context == nullptr) return context;
  call.record([&] {
    write_call(call.thread().writer, {entered, call.thread().stamp()}, call.function(),
               {.kind = CallKind::kSetup});
  });
  return context;
}

void* allocate_shared(Call& call, decltype(&clSVMAlloc) real, cl_context context,
                      cl_svm_mem_flags flags, std::size_t bytes, cl_uint alignment) {
  void* memory = call.timed(real, context, flags, bytes, alignment);
  // It has no error code of its own.
  const cl_int result = memory != nullptr ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
  call.record([&] { call.write({.kind = CallKind::kAllocate, .result = result, .bytes = bytes}); });
  return memory;
}

cl_kernel create_kernel(Call& call, decltype(&clCreateKernel) real, cl_program program,
                        const char* name, cl_int* error_out) {
  ErrorCode error;
  cl_kernel kernel = call.timed(real, program, name, error.substitute(error_out));
  CallRecord record{.kind = CallKind::kSetup, .result = error.result(kernel)};
  if (kernel == nullptr && name != nullptr) record.name = name;
  call.record([&] {
    call.write(record);
    if (kernel != nullptr) learn_kernel(call.driver(), kernel);
  });
  return kernel;
}

cl_kernel clone_kernel(Call& call, decltype(&clCloneKernel) real, cl_kernel original,
                       cl_int* error_out) {
  cl_kernel kernel = call.forward(real, original, error_out);
  if (kernel != nullptr) call.thread().guarded([&] { learn_kernel(call.driver(), kernel); });
  return kernel;
}

cl_int create_kernels(Call& call, decltype(&clCreateKernelsInProgram) real, cl_program program,
                      cl_uint room, cl_kernel* kernels, cl_uint* count) {
  if (kernels == nullptr) return call.forward(real, program, room, kernels, count);
  cl_uint own_count = 0;
  if (count == nullptr) count = &own_count;
  const cl_int result = call.forward(real, program, room, kernels, count);
  if (result != CL_SUCCESS) return result;
  call.thread().guarded([&] {
    for (cl_kernel kernel : std::span(kernels, std::min(room, *count))) {
      learn_kernel(call.driver(), kernel);
    }
  });
  return result;
}

// Every object is born with one reference, so counting needs no hook on the many creators.
cl_int retain_memory(Call& call, decltype(&clRetainMemObject) real, cl_mem memory) {
  const cl_int result = call.forward(real, memory);
  if (result == CL_SUCCESS) {
    memory_table.with_new_or_old(memory, [](MemoryEntry& entry) { ++entry.retains; });
  }
  return result;
}

cl_int release_memory(Call& call, decltype(&clReleaseMemObject) real, cl_mem memory) {
  bool last = true;
  memory_table.erase_if(memory, [&](MemoryEntry& entry) { return last = entry.retains-- == 0; });
  // A forked child that only tidies up gets no trace.
  const bool has_trace = call.thread().introduced || call.thread().recording.is_ours();
  if (!last || !has_trace) return call.forward(real, memory);
  // Even the smallest object takes the driver a page or so.
  constexpr std::size_t kLeastBytes = 4096;
  if (memory != nullptr && call.driver().offers(&cl_icd_dispatch::clGetMemObjectInfo, memory)) {
    const auto size = query_value<std::size_t>(call.next().clGetMemObjectInfo, memory, CL_MEM_SIZE);
    released_bytes.fetch_add(std::max(size, kLeastBytes), std::memory_order_relaxed);
  }
  // Recorded, because freeing takes time: here, or in the wait for a command that still uses it.
  const cl_int result =
      call.in_gap() ? call.forward(real, memory) : call.recorded({}, real, memory);
  if (result == CL_SUCCESS && uses_memory_callbacks.load(std::memory_order_relaxed)) {
    call.record([&] {
      for (Queue* queue : busy_queues()) collect_after_release(call.thread(), *queue);
    });
  }
  return result;
}

cl_int set_memory_callback(Call& call, decltype(&clSetMemObjectDestructorCallback) real,
                           cl_mem memory, MemoryCallback function, void* data) {
  uses_memory_callbacks = true;
  return call.forward(real, memory, function, data);
}

}  // namespace clwitness::layer
