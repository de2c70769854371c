#include "tools/live/driver/operations.h"

#include <algorithm>

// Each gives both the text of a call and the call, so that a reproducer cannot differ from a run.
// clang-format off
#define ENQUEUE(function, ...)                                                            \
  #function "(o.queue, " __VA_OPT__(#__VA_ARGS__ ", ") "o.events)", [](Operands& o) {     \
    return CLWITNESS_CL(function)(o.queue __VA_OPT__(, ) __VA_ARGS__, o.wait_count,       \
                                  o.wait_list, &o.event);                                 \
  }
#define MAP(function, ...)                                                                \
  "(o.mapped = " #function "(o.queue, " #__VA_ARGS__ ", o.events, &error), error)",       \
  [](Operands& o) {                                                                       \
    cl_int error = CL_SUCCESS;                                                            \
    o.mapped = CLWITNESS_CL(function)(o.queue, __VA_ARGS__, o.wait_count, o.wait_list,    \
                                      &o.event, &error);                                  \
    return error;                                                                         \
  }
// clang-format on

namespace clwitness::live {
namespace {

constexpr CommandType kCommandBuffer = 0x12A8;

void CL_CALLBACK do_nothing(void* /*arguments*/) {}

cl_int free_svm(Operands& o) {
  void* block = CLWITNESS_CL(clSVMAlloc)(o.context, CL_MEM_READ_WRITE, 64, 0);
  return CLWITNESS_CL(clEnqueueSVMFree)(o.queue, 1, &block, nullptr, nullptr, o.wait_count,
                                        o.wait_list, &o.event);
}

// Records one launch of the kernel in a new command buffer, and enqueues that. A buffer of its own
// spares each command the rules on reuse, which differ between versions of the extension.
cl_int enqueue_command_buffer(Operands& o) {
  // Declared here since headers differ. These four have kept their signatures in every version.
  using Create = void*(CL_API_CALL*)(cl_uint, const cl_command_queue*, const void*, cl_int*);
  using Record = cl_int(CL_API_CALL*)(void*, cl_command_queue, const void*, cl_kernel, cl_uint,
                                      const std::size_t*, const std::size_t*, const std::size_t*,
                                      cl_uint, const void*, void*, void*);
  using Finalize = cl_int(CL_API_CALL*)(void*);
  using Enqueue =
      cl_int(CL_API_CALL*)(cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*, cl_event*);
  const auto create = extension_function<Create>(o.platform, "clCreateCommandBufferKHR");
  const auto record = extension_function<Record>(o.platform, "clCommandNDRangeKernelKHR");
  const auto finalize = extension_function<Finalize>(o.platform, "clFinalizeCommandBufferKHR");
  const auto enqueue = extension_function<Enqueue>(o.platform, "clEnqueueCommandBufferKHR");
  if (!create || !record || !finalize || !enqueue) return CL_INVALID_OPERATION;

  const std::size_t one = 1;
  cl_int error = CL_SUCCESS;
  void* buffer = create(1, &o.queue, nullptr, &error);
  if (error == CL_SUCCESS) error = record(buffer, {}, {}, o.kernel, 1, {}, &one, {}, 0, {}, {}, {});
  if (error == CL_SUCCESS) error = finalize(buffer);
  if (error != CL_SUCCESS) return error;
  return enqueue(0, nullptr, buffer, o.wait_count, o.wait_list, &o.event);
}

}  // namespace

std::span<const Operation> operations() {
  using enum PlanMemory::Kind;
  using enum Feature;
  // clang-format off
  static const std::vector<Operation> all = {
      {CL_COMMAND_NDRANGE_KERNEL, kOpenCl11, {},
       ENQUEUE(clEnqueueNDRangeKernel, o.kernel, o.dimensions, nullptr, o.global_size,
               o.local_size)},
      {CL_COMMAND_TASK, kOpenCl11, {}, ENQUEUE(clEnqueueTask, o.kernel)},
      {CL_COMMAND_NATIVE_KERNEL, kNativeKernels, {},
       ENQUEUE(clEnqueueNativeKernel, do_nothing, nullptr, 0, 0, nullptr, nullptr)},
      {kCommandBuffer, kCommandBuffers, {},
       "enqueue_command_buffer(o.queue, o.kernel, o.events)", enqueue_command_buffer},
      {CL_COMMAND_MARKER, kOpenCl12, {}, ENQUEUE(clEnqueueMarkerWithWaitList)},
      {CL_COMMAND_BARRIER, kOpenCl12, {}, ENQUEUE(clEnqueueBarrierWithWaitList)},

      {CL_COMMAND_WRITE_BUFFER, kOpenCl11, {kBuffer},
       ENQUEUE(clEnqueueWriteBuffer, o.first, o.blocking, 0, o.bytes, o.host_memory)},
      {CL_COMMAND_READ_BUFFER, kOpenCl11, {kBuffer},
       ENQUEUE(clEnqueueReadBuffer, o.first, o.blocking, 0, o.bytes, o.host_memory)},
      {CL_COMMAND_COPY_BUFFER, kOpenCl11, {kBuffer, kBuffer},
       ENQUEUE(clEnqueueCopyBuffer, o.first, o.second, 0, 0, o.bytes)},
      {CL_COMMAND_FILL_BUFFER, kOpenCl12, {kBuffer},
       ENQUEUE(clEnqueueFillBuffer, o.first, o.pattern, 1, 0, o.bytes)},
      {CL_COMMAND_WRITE_BUFFER_RECT, kOpenCl11, {kBuffer},
       ENQUEUE(clEnqueueWriteBufferRect, o.first, o.blocking, o.origin, o.origin, o.region,
               0, 0, 0, 0, o.host_memory)},
      {CL_COMMAND_READ_BUFFER_RECT, kOpenCl11, {kBuffer},
       ENQUEUE(clEnqueueReadBufferRect, o.first, o.blocking, o.origin, o.origin, o.region,
               0, 0, 0, 0, o.host_memory)},
      {CL_COMMAND_COPY_BUFFER_RECT, kOpenCl11, {kBuffer, kBuffer},
       ENQUEUE(clEnqueueCopyBufferRect, o.first, o.second, o.origin, o.origin, o.region,
               0, 0, 0, 0)},
      {CL_COMMAND_MAP_BUFFER, kOpenCl11, {kBuffer},
       MAP(clEnqueueMapBuffer, o.first, o.blocking, o.map_flags, 0, o.bytes), Mapping::kOpens},
      {CL_COMMAND_UNMAP_MEM_OBJECT, kOpenCl11, {kBuffer},
       ENQUEUE(clEnqueueUnmapMemObject, o.first, o.mapped), Mapping::kCloses},
      {CL_COMMAND_MIGRATE_MEM_OBJECTS, kOpenCl12, {kBuffer},
       ENQUEUE(clEnqueueMigrateMemObjects, 1, &o.first, o.migration_flags)},

      {CL_COMMAND_WRITE_IMAGE, kImages, {kImage},
       ENQUEUE(clEnqueueWriteImage, o.first, o.blocking, o.origin, o.region, 0, 0, o.host_memory)},
      {CL_COMMAND_READ_IMAGE, kImages, {kImage},
       ENQUEUE(clEnqueueReadImage, o.first, o.blocking, o.origin, o.region, 0, 0, o.host_memory)},
      {CL_COMMAND_COPY_IMAGE, kImages, {kImage, kImage},
       ENQUEUE(clEnqueueCopyImage, o.first, o.second, o.origin, o.origin, o.region)},
      {CL_COMMAND_FILL_IMAGE, kImages, {kImage},
       ENQUEUE(clEnqueueFillImage, o.first, o.pattern, o.origin, o.region)},
      {CL_COMMAND_COPY_IMAGE_TO_BUFFER, kImages, {kImage, kBuffer},
       ENQUEUE(clEnqueueCopyImageToBuffer, o.first, o.second, o.origin, o.region, 0)},
      {CL_COMMAND_COPY_BUFFER_TO_IMAGE, kImages, {kBuffer, kImage},
       ENQUEUE(clEnqueueCopyBufferToImage, o.first, o.second, 0, o.origin, o.region)},
      {CL_COMMAND_MAP_IMAGE, kImages, {kImage},
       MAP(clEnqueueMapImage, o.first, o.blocking, o.map_flags, o.origin, o.region, &o.pitch[0],
           &o.pitch[1]), Mapping::kOpens},

      {CL_COMMAND_SVM_MEMFILL, kSvm, {kShared},
       ENQUEUE(clEnqueueSVMMemFill, o.first_svm, o.pattern, 1, o.bytes)},
      {CL_COMMAND_SVM_MEMCPY, kSvm, {kShared, kShared},
       ENQUEUE(clEnqueueSVMMemcpy, o.blocking, o.second_svm, o.first_svm, o.bytes)},
      {CL_COMMAND_SVM_MAP, kSvm, {kShared},
       ENQUEUE(clEnqueueSVMMap, o.blocking, o.map_flags, o.first_svm, o.bytes), Mapping::kOpens},
      {CL_COMMAND_SVM_UNMAP, kSvm, {kShared},
       ENQUEUE(clEnqueueSVMUnmap, o.first_svm), Mapping::kCloses},
      {CL_COMMAND_SVM_MIGRATE_MEM, kSvmMigration, {kShared},
       ENQUEUE(clEnqueueSVMMigrateMem, 1, o.svm_list, nullptr, o.migration_flags)},
      {CL_COMMAND_SVM_FREE, kSvm, {},
       "clEnqueueSVMFree(o.queue, 1, (void *[]){clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0)}, "
       "NULL, NULL, o.events)", free_svm},
  };
  // clang-format on
  return all;
}

const Operation* find_operation(CommandType type) {
  const std::span<const Operation> all = operations();
  const auto found = std::ranges::find(all, type, &Operation::type);
  return found != all.end() ? &*found : nullptr;
}

}  // namespace clwitness::live

#undef ENQUEUE
#undef MAP
