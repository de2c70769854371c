#include "tools/live/driver/operations.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/live/driver/command_buffer.h"

// How every call begins and ends.
#define ENQUEUE(function, ...)                                                                   \
  [](const Operands& o) {                                                                        \
    return CLWITNESS_CL(function)(o.queue __VA_OPT__(, ) __VA_ARGS__, o.wait_count, o.wait_list, \
                                  o.event);                                                      \
  }

namespace clwitness::live {
namespace {

constexpr std::size_t kOrigin[3] = {};
constexpr cl_uint kPattern[4] = {};

void CL_CALLBACK do_nothing(void* /*arguments*/) {}

cl_int map_buffer(const Operands& o) {
  cl_int error = CL_SUCCESS;
  *o.mapped = CLWITNESS_CL(clEnqueueMapBuffer)(o.queue, o.mem[0], o.blocking, o.flags, 0, o.bytes,
                                               o.wait_count, o.wait_list, o.event, &error);
  return error;
}

cl_int map_image(const Operands& o) {
  cl_int error = CL_SUCCESS;
  std::size_t pitch[2] = {};
  *o.mapped = CLWITNESS_CL(clEnqueueMapImage)(o.queue, o.mem[0], o.blocking, o.flags, kOrigin,
                                              o.extent, &pitch[0], &pitch[1], o.wait_count,
                                              o.wait_list, o.event, &error);
  return error;
}

cl_int free_svm(const Operands& o) {
  void* block = CLWITNESS_CL(clSVMAlloc)(o.context, CL_MEM_READ_WRITE, 64, 0);
  return CLWITNESS_CL(clEnqueueSVMFree)(o.queue, 1, &block, nullptr, nullptr, o.wait_count,
                                        o.wait_list, o.event);
}

std::vector<Operation> all_operations() {
  using enum PlanMemory::Kind;
  using enum Feature;
  // clang-format off
  return {
      {CL_COMMAND_NDRANGE_KERNEL, kOpenCl11, {},
       "clEnqueueNDRangeKernel({queue}, {kernel}, {dimensions}, NULL, {extent}, {local}, {events})",
       ENQUEUE(clEnqueueNDRangeKernel, o.kernel, o.dimensions, nullptr, o.extent, o.local_size)},
      {CL_COMMAND_TASK, kOpenCl11, {},
       "clEnqueueTask({queue}, {kernel}, {events})",
       ENQUEUE(clEnqueueTask, o.kernel)},
      {CL_COMMAND_NATIVE_KERNEL, kNativeKernels, {},
       "clEnqueueNativeKernel({queue}, do_nothing, NULL, 0, 0, NULL, NULL, {events})",
       ENQUEUE(clEnqueueNativeKernel, do_nothing, nullptr, 0, 0, nullptr, nullptr)},
      {kCommandBuffer, kCommandBuffers, {},
       "enqueue_command_buffer({queue}, {kernel}, {events})",
       enqueue_command_buffer},
      {CL_COMMAND_MARKER, kOpenCl12, {},
       "clEnqueueMarkerWithWaitList({queue}, {events})",
       ENQUEUE(clEnqueueMarkerWithWaitList)},
      {CL_COMMAND_BARRIER, kOpenCl12, {},
       "clEnqueueBarrierWithWaitList({queue}, {events})",
       ENQUEUE(clEnqueueBarrierWithWaitList)},

      {CL_COMMAND_WRITE_BUFFER, kOpenCl11, {kBuffer},
       "clEnqueueWriteBuffer({queue}, {first}, {blocking}, 0, {bytes}, host, {events})",
       ENQUEUE(clEnqueueWriteBuffer, o.mem[0], o.blocking, 0, o.bytes, o.host)},
      {CL_COMMAND_READ_BUFFER, kOpenCl11, {kBuffer},
       "clEnqueueReadBuffer({queue}, {first}, {blocking}, 0, {bytes}, host, {events})",
       ENQUEUE(clEnqueueReadBuffer, o.mem[0], o.blocking, 0, o.bytes, o.host)},
      {CL_COMMAND_COPY_BUFFER, kOpenCl11, {kBuffer, kBuffer},
       "clEnqueueCopyBuffer({queue}, {first}, {second}, 0, 0, {bytes}, {events})",
       ENQUEUE(clEnqueueCopyBuffer, o.mem[0], o.mem[1], 0, 0, o.bytes)},
      {CL_COMMAND_FILL_BUFFER, kOpenCl12, {kBuffer},
       "clEnqueueFillBuffer({queue}, {first}, pattern, 1, 0, {bytes}, {events})",
       ENQUEUE(clEnqueueFillBuffer, o.mem[0], kPattern, 1, 0, o.bytes)},
      {CL_COMMAND_WRITE_BUFFER_RECT, kOpenCl11, {kBuffer},
       "clEnqueueWriteBufferRect({queue}, {first}, {blocking}, origin, origin, {region}, "
       "0, 0, 0, 0, host, {events})",
       ENQUEUE(clEnqueueWriteBufferRect, o.mem[0], o.blocking, kOrigin, kOrigin, o.extent,
               0, 0, 0, 0, o.host)},
      {CL_COMMAND_READ_BUFFER_RECT, kOpenCl11, {kBuffer},
       "clEnqueueReadBufferRect({queue}, {first}, {blocking}, origin, origin, {region}, "
       "0, 0, 0, 0, host, {events})",
       ENQUEUE(clEnqueueReadBufferRect, o.mem[0], o.blocking, kOrigin, kOrigin, o.extent,
               0, 0, 0, 0, o.host)},
      {CL_COMMAND_COPY_BUFFER_RECT, kOpenCl11, {kBuffer, kBuffer},
       "clEnqueueCopyBufferRect({queue}, {first}, {second}, origin, origin, {region}, "
       "0, 0, 0, 0, {events})",
       ENQUEUE(clEnqueueCopyBufferRect, o.mem[0], o.mem[1], kOrigin, kOrigin, o.extent,
               0, 0, 0, 0)},
      {CL_COMMAND_MAP_BUFFER, kOpenCl11, {kBuffer},
       "({first}_mapped = clEnqueueMapBuffer({queue}, {first}, {blocking}, {map_flags}, 0, "
       "{bytes}, {events}, &error), error)",
       map_buffer, Mapping::kOpens},
      {CL_COMMAND_UNMAP_MEM_OBJECT, kOpenCl11, {kBuffer},
       "clEnqueueUnmapMemObject({queue}, {first}, {first}_mapped, {events})",
       ENQUEUE(clEnqueueUnmapMemObject, o.mem[0], *o.mapped), Mapping::kCloses},
      {CL_COMMAND_MIGRATE_MEM_OBJECTS, kOpenCl12, {kBuffer},
       "clEnqueueMigrateMemObjects({queue}, 1, &{first}, {migration_flags}, {events})",
       ENQUEUE(clEnqueueMigrateMemObjects, 1, o.mem.data(), o.flags)},

      {CL_COMMAND_WRITE_IMAGE, kImages, {kImage},
       "clEnqueueWriteImage({queue}, {first}, {blocking}, origin, {region}, 0, 0, host, {events})",
       ENQUEUE(clEnqueueWriteImage, o.mem[0], o.blocking, kOrigin, o.extent, 0, 0, o.host)},
      {CL_COMMAND_READ_IMAGE, kImages, {kImage},
       "clEnqueueReadImage({queue}, {first}, {blocking}, origin, {region}, 0, 0, host, {events})",
       ENQUEUE(clEnqueueReadImage, o.mem[0], o.blocking, kOrigin, o.extent, 0, 0, o.host)},
      {CL_COMMAND_COPY_IMAGE, kImages, {kImage, kImage},
       "clEnqueueCopyImage({queue}, {first}, {second}, origin, origin, {region}, {events})",
       ENQUEUE(clEnqueueCopyImage, o.mem[0], o.mem[1], kOrigin, kOrigin, o.extent)},
      {CL_COMMAND_FILL_IMAGE, kImages, {kImage},
       "clEnqueueFillImage({queue}, {first}, pattern, origin, {region}, {events})",
       ENQUEUE(clEnqueueFillImage, o.mem[0], kPattern, kOrigin, o.extent)},
      {CL_COMMAND_COPY_IMAGE_TO_BUFFER, kImages, {kImage, kBuffer},
       "clEnqueueCopyImageToBuffer({queue}, {first}, {second}, origin, {region}, 0, {events})",
       ENQUEUE(clEnqueueCopyImageToBuffer, o.mem[0], o.mem[1], kOrigin, o.extent, 0)},
      {CL_COMMAND_COPY_BUFFER_TO_IMAGE, kImages, {kBuffer, kImage},
       "clEnqueueCopyBufferToImage({queue}, {first}, {second}, 0, origin, {region}, {events})",
       ENQUEUE(clEnqueueCopyBufferToImage, o.mem[0], o.mem[1], 0, kOrigin, o.extent)},
      {CL_COMMAND_MAP_IMAGE, kImages, {kImage},
       "({first}_mapped = clEnqueueMapImage({queue}, {first}, {blocking}, {map_flags}, origin, "
       "{region}, &pitch[0], &pitch[1], {events}, &error), error)",
       map_image, Mapping::kOpens},

      {CL_COMMAND_SVM_MEMFILL, kSvm, {kShared},
       "clEnqueueSVMMemFill({queue}, {first}, pattern, 1, {bytes}, {events})",
       ENQUEUE(clEnqueueSVMMemFill, o.svm[0], kPattern, 1, o.bytes)},
      {CL_COMMAND_SVM_MEMCPY, kSvm, {kShared, kShared},
       "clEnqueueSVMMemcpy({queue}, {blocking}, {second}, {first}, {bytes}, {events})",
       ENQUEUE(clEnqueueSVMMemcpy, o.blocking, o.svm[1], o.svm[0], o.bytes)},
      {CL_COMMAND_SVM_MAP, kSvm, {kShared},
       "clEnqueueSVMMap({queue}, {blocking}, {map_flags}, {first}, {bytes}, {events})",
       ENQUEUE(clEnqueueSVMMap, o.blocking, o.flags, o.svm[0], o.bytes), Mapping::kOpens},
      {CL_COMMAND_SVM_UNMAP, kSvm, {kShared},
       "clEnqueueSVMUnmap({queue}, {first}, {events})",
       ENQUEUE(clEnqueueSVMUnmap, o.svm[0]), Mapping::kCloses},
      {CL_COMMAND_SVM_MIGRATE_MEM, kSvmMigration, {kShared},
       "clEnqueueSVMMigrateMem({queue}, 1, (const void *[]){{{first}}}, NULL, {migration_flags}, "
       "{events})",
       ENQUEUE(clEnqueueSVMMigrateMem, 1, const_cast<const void**>(o.svm.data()), nullptr,
               o.flags)},
      {CL_COMMAND_SVM_FREE, kSvm, {},
       "clEnqueueSVMFree({queue}, 1, (void *[]){{clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0)}}, "
       "NULL, NULL, {events})",
       free_svm},
  };
  // clang-format on
}

}  // namespace

bool Operation::uses(std::string_view field) const {
  return c_call.find(fmt::format("{{{}}}", field)) != std::string_view::npos;
}

std::span<const Operation> operations() {
  static const std::vector<Operation> all = all_operations();
  return all;
}

const Operation* find_operation(CommandType type) {
  const std::span<const Operation> all = operations();
  const auto found = std::ranges::find(all, type, &Operation::type);
  return found != all.end() ? &*found : nullptr;
}

cl_uint dimensions_of(const Action& action) {
  return action.extent[2] > 1 ? 3 : action.extent[1] > 1 ? 2 : 1;
}

}  // namespace clwitness::live

#undef ENQUEUE
