#include "tools/live/driver/operations.h"

#include <algorithm>

#define EVENTS o.wait_list.size(), o.wait_list.empty() ? nullptr : o.wait_list.data(), &o.event

// A call's text, and a function that makes it.
#define CALL(function, ...)                \
  #function "(" #__VA_ARGS__ ", EVENTS)", \
      [](Operands& o) { return CLWITNESS_CL(function)(__VA_ARGS__, EVENTS); }

#define MAP(function, ...)                                                            \
  "(o.mapped = " #function "(" #__VA_ARGS__ ", EVENTS, &error), error)", [](Operands& o) { \
    cl_int error = CL_SUCCESS;                                                        \
    o.mapped = CLWITNESS_CL(function)(__VA_ARGS__, EVENTS, &error);                   \
    return error;                                                                     \
  }, Mapping::kOpens

namespace clwitness::live {
namespace {

void CL_CALLBACK do_nothing(void* /*arguments*/) {}

// Records one launch of the kernel in a new command buffer, and enqueues that. A buffer of its own
// spares each command the rules on reuse, which differ between versions of the extension.
cl_int enqueue_command_buffer(Operands& o) {
  // Declared here since headers differ. These four have kept their signatures in every version.
  using Sizes = const std::size_t*;
  using Create = void* CL_API_CALL(cl_uint, const cl_command_queue*, const void*, cl_int*);
  using Record = cl_int CL_API_CALL(void*, cl_command_queue, const void*, cl_kernel, cl_uint, Sizes,
                                    Sizes, Sizes, cl_uint, const void*, void*, void*);
  using Finalize = cl_int CL_API_CALL(void*);
  using Enqueue = cl_int CL_API_CALL(cl_uint, void*, void*, cl_uint, const cl_event*, cl_event*);
  cl_platform_id platform = o.session.platform();
  const auto create = extension_function<Create>(platform, "clCreateCommandBufferKHR");
  const auto record = extension_function<Record>(platform, "clCommandNDRangeKernelKHR");
  const auto finalize = extension_function<Finalize>(platform, "clFinalizeCommandBufferKHR");
  const auto enqueue = extension_function<Enqueue>(platform, "clEnqueueCommandBufferKHR");
  if (!create || !record || !finalize || !enqueue) return CL_INVALID_OPERATION;

  const std::size_t one = 1;
  cl_int error = CL_SUCCESS;
  void* buffer = create(1, &o.queue, nullptr, &error);
  if (error != CL_SUCCESS) return error;
  error = record(buffer, nullptr, nullptr, o.kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr,
                 nullptr);
  if (error == CL_SUCCESS) error = finalize(buffer);
  return error == CL_SUCCESS ? enqueue(0, nullptr, buffer, EVENTS) : error;
}

cl_int migrate_svm(Operands& o) {
  const void* block = o.first_svm;
  return CLWITNESS_CL(clEnqueueSVMMigrateMem)(o.queue, 1, &block, NULL, o.migration_flags, EVENTS);
}

cl_int free_svm(Operands& o) {
  void* block = CLWITNESS_CL(clSVMAlloc)(o.session.context(), CL_MEM_READ_WRITE, 64, 0);
  return CLWITNESS_CL(clEnqueueSVMFree)(o.queue, 1, &block, NULL, NULL, EVENTS);
}

}  // namespace

std::span<const Operation> operations() {
  using enum PlanMemory::Kind;
  using enum Feature;
  // clang-format off
  static const Operation all[] = {
      {CL_COMMAND_NDRANGE_KERNEL, kOpenCl11, {}, CALL(clEnqueueNDRangeKernel,
       o.queue, o.kernel, o.dimensions, NULL, o.global_size, o.local_size)},
      {CL_COMMAND_TASK, kOpenCl11, {}, CALL(clEnqueueTask, o.queue, o.kernel)},
      {CL_COMMAND_NATIVE_KERNEL, kNativeKernels, {}, CALL(clEnqueueNativeKernel,
       o.queue, do_nothing, NULL, 0, 0, NULL, NULL)},
      {kCommandBuffer, kCommandBuffers, {},
       "enqueue_command_buffer(o.queue, o.kernel, EVENTS)", enqueue_command_buffer},
      {CL_COMMAND_MARKER, kOpenCl12, {}, CALL(clEnqueueMarkerWithWaitList, o.queue)},
      {CL_COMMAND_BARRIER, kOpenCl12, {}, CALL(clEnqueueBarrierWithWaitList, o.queue)},

      {CL_COMMAND_WRITE_BUFFER, kOpenCl11, {kBuffer}, CALL(clEnqueueWriteBuffer,
       o.queue, o.first, o.blocking, 0, o.bytes, o.data)},
      {CL_COMMAND_READ_BUFFER, kOpenCl11, {kBuffer}, CALL(clEnqueueReadBuffer,
       o.queue, o.first, o.blocking, 0, o.bytes, o.data)},
      {CL_COMMAND_COPY_BUFFER, kOpenCl11, {kBuffer, kBuffer}, CALL(clEnqueueCopyBuffer,
       o.queue, o.first, o.second, 0, 0, o.bytes)},
      {CL_COMMAND_FILL_BUFFER, kOpenCl12, {kBuffer}, CALL(clEnqueueFillBuffer,
       o.queue, o.first, o.pattern, 1, 0, o.bytes)},
      {CL_COMMAND_WRITE_BUFFER_RECT, kOpenCl11, {kBuffer}, CALL(clEnqueueWriteBufferRect,
       o.queue, o.first, o.blocking, o.origin, o.origin, o.region, 0, 0, 0, 0, o.data)},
      {CL_COMMAND_READ_BUFFER_RECT, kOpenCl11, {kBuffer}, CALL(clEnqueueReadBufferRect,
       o.queue, o.first, o.blocking, o.origin, o.origin, o.region, 0, 0, 0, 0, o.data)},
      {CL_COMMAND_COPY_BUFFER_RECT, kOpenCl11, {kBuffer, kBuffer}, CALL(clEnqueueCopyBufferRect,
       o.queue, o.first, o.second, o.origin, o.origin, o.region, 0, 0, 0, 0)},
      {CL_COMMAND_MAP_BUFFER, kOpenCl11, {kBuffer}, MAP(clEnqueueMapBuffer,
       o.queue, o.first, o.blocking, o.map_flags, 0, o.bytes)},
      {CL_COMMAND_UNMAP_MEM_OBJECT, kOpenCl11, {kBuffer}, CALL(clEnqueueUnmapMemObject,
       o.queue, o.first, o.mapped), Mapping::kCloses},
      {CL_COMMAND_MIGRATE_MEM_OBJECTS, kOpenCl12, {kBuffer}, CALL(clEnqueueMigrateMemObjects,
       o.queue, 1, &o.first, o.migration_flags)},

      {CL_COMMAND_WRITE_IMAGE, kImages, {kImage}, CALL(clEnqueueWriteImage,
       o.queue, o.first, o.blocking, o.origin, o.region, 0, 0, o.data)},
      {CL_COMMAND_READ_IMAGE, kImages, {kImage}, CALL(clEnqueueReadImage,
       o.queue, o.first, o.blocking, o.origin, o.region, 0, 0, o.data)},
      {CL_COMMAND_COPY_IMAGE, kImages, {kImage, kImage}, CALL(clEnqueueCopyImage,
       o.queue, o.first, o.second, o.origin, o.origin, o.region)},
      {CL_COMMAND_FILL_IMAGE, kImages, {kImage}, CALL(clEnqueueFillImage,
       o.queue, o.first, o.pattern, o.origin, o.region)},
      {CL_COMMAND_COPY_IMAGE_TO_BUFFER, kImages, {kImage, kBuffer}, CALL(clEnqueueCopyImageToBuffer,
       o.queue, o.first, o.second, o.origin, o.region, 0)},
      {CL_COMMAND_COPY_BUFFER_TO_IMAGE, kImages, {kBuffer, kImage}, CALL(clEnqueueCopyBufferToImage,
       o.queue, o.first, o.second, 0, o.origin, o.region)},
      {CL_COMMAND_MAP_IMAGE, kImages, {kImage}, MAP(clEnqueueMapImage,
       o.queue, o.first, o.blocking, o.map_flags, o.origin, o.region, &o.pitch[0], &o.pitch[1])},

      {CL_COMMAND_SVM_MEMFILL, kSvm, {kShared}, CALL(clEnqueueSVMMemFill,
       o.queue, o.first_svm, o.pattern, 1, o.bytes)},
      {CL_COMMAND_SVM_MEMCPY, kSvm, {kShared, kShared}, CALL(clEnqueueSVMMemcpy,
       o.queue, o.blocking, o.second_svm, o.first_svm, o.bytes)},
      {CL_COMMAND_SVM_MAP, kSvm, {kShared}, CALL(clEnqueueSVMMap,
       o.queue, o.blocking, o.map_flags, o.first_svm, o.bytes), Mapping::kOpens},
      {CL_COMMAND_SVM_UNMAP, kSvm, {kShared}, CALL(clEnqueueSVMUnmap,
       o.queue, o.first_svm), Mapping::kCloses},
      {CL_COMMAND_SVM_MIGRATE_MEM, kSvmMigration, {kShared},
       "clEnqueueSVMMigrateMem(o.queue, 1, (const void *[]){o.first_svm}, NULL, "
       "o.migration_flags, EVENTS)", migrate_svm},
      {CL_COMMAND_SVM_FREE, kSvm, {},
       "clEnqueueSVMFree(o.queue, 1, (void *[]){clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0)}, "
       "NULL, NULL, EVENTS)", free_svm},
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

#undef CALL
#undef MAP
#undef EVENTS
