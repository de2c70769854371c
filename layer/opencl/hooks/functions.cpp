// Every function that the layer hooks.

#include <cstddef>

#include "layer/opencl/hooks/bodies.h"
#include "layer/opencl/hooks/enqueue.h"

namespace clwitness::layer {
namespace {

// Extension signatures and command types are spelled out here, because older headers lack them and
// newer ones hide some.
template <typename... Between>
using Enqueuer = cl_int(CL_API_CALL*)(cl_command_queue, Between..., cl_uint, const cl_event*,
                                      cl_event*);
using Ptr = const void*;
using Size = std::size_t;
using Sizes = const std::size_t*;
using OnObjects = Enqueuer<cl_uint, const cl_mem*>;
using OnSemaphores = Enqueuer<cl_uint, Ptr, Ptr>;
using Copy = Enqueuer<cl_bool, Ptr, Ptr, Size>;
using Fill = Enqueuer<Ptr, Ptr, Size, Size>;
using HostPipe = Enqueuer<cl_program, Ptr, cl_bool, Ptr, Size>;
using CreateQueue = decltype(&clCreateCommandQueueWithProperties);
using CreateCommandBuffer = void*(CL_API_CALL*)(cl_uint, const cl_command_queue*, const cl_ulong*,
                                                cl_int*);
using RemapCommandBuffer = void*(CL_API_CALL*)(void*, cl_bool, cl_uint, const cl_command_queue*,
                                               cl_uint, const void*, void*, cl_int*);
using EnqueueCommandBuffer = cl_int(CL_API_CALL*)(cl_uint, Ptr, Ptr, cl_uint, const cl_event*,
                                                  cl_event*);

template <int kKey, typename Signature, typename Work>
constexpr HookedFunction hooked(const char* name, std::optional<std::uint16_t> slot, Work /*work*/,
                                EnqueueLayout layout = {}) {
  using Entries = Hook<kKey, Work, Signature>;
  return {name, slot, complete_layout(layout, Signature{}), Entries::routes, Entries::entry_point};
}

// clang-format off
#define SIGNATURE(...) decltype(Enqueuer<__VA_ARGS__>())
#define SLOT(name) offsetof(cl_icd_dispatch, name) / sizeof(void*)
#define BODY(body) \
  [](Call& call, auto... arguments) __attribute__((always_inline)) { return body(call, arguments...); }

#define HOOK(name, body) \
  hooked<__LINE__, decltype(cl_icd_dispatch::name)>(#name, SLOT(name), BODY(body))
#define HOOK_EXTENSION(name, signature, body) \
  hooked<__LINE__, signature>(#name, std::nullopt, BODY(body))
#define ENQUEUE_AS(name, signature, ...) \
  hooked<__LINE__, signature>("clEnqueue" #name, SLOT(clEnqueue##name), kEnqueue, \
                              {.type = __VA_ARGS__})
#define ENQUEUE(name, ...) ENQUEUE_AS(name, decltype(cl_icd_dispatch::clEnqueue##name), __VA_ARGS__)
#define ENQUEUE_EXTENSION(name, signature, ...) \
  hooked<__LINE__, signature>("clEnqueue" #name, std::nullopt, kEnqueue, {.type = __VA_ARGS__})

constexpr auto kEnqueue = BODY(enqueue);

constexpr HookedFunction kFunctions[] = {
  HOOK(clFlush, flush),
  HOOK(clFinish, finish),
  HOOK(clWaitForEvents, wait_for_events),
  HOOK(clGetDeviceAndHostTimer, get_timers),

  HOOK(clCreateProgramWithSource, create_from_source),
  HOOK(clCreateProgramWithBinary, create_from_binary),
  HOOK(clCreateProgramWithIL, create_from_il),
  HOOK_EXTENSION(clCreateProgramWithILKHR, decltype(&clCreateProgramWithIL), create_from_il),
  HOOK(clCreateProgramWithBuiltInKernels, create_built_in),
  HOOK(clBuildProgram, build_program),
  HOOK(clCompileProgram, compile_program),
  HOOK(clLinkProgram, link_program),
  HOOK(clGetProgramInfo, get_program_info),

  HOOK(clCreateContext, create_context),
  HOOK(clCreateBuffer, create_buffer),
  HOOK(clCreateBufferWithProperties, create_buffer),
  HOOK(clCreateSubBuffer, create_memory),
  HOOK(clCreateImage, create_memory),
  HOOK(clCreateImageWithProperties, create_memory),
  HOOK(clCreateImage2D, create_memory),
  HOOK(clCreateImage3D, create_memory),
  HOOK(clCreatePipe, create_memory),
  HOOK(clSVMAlloc, allocate_shared),

  HOOK(clCreateUserEvent, create_user_event),
  HOOK(clSetUserEventStatus, set_user_event),
  HOOK(clRetainEvent, retain_event),
  HOOK(clReleaseEvent, release_event),
  HOOK(clSetEventCallback, set_event_callback),
  HOOK(clGetEventInfo, get_event_info),
  HOOK(clGetEventProfilingInfo, get_profiling_info),

  HOOK(clGetDeviceIDs, list_devices),
  HOOK(clCreateContextFromType, create_context_of_type),
  HOOK(clCreateCommandQueue, create_queue),
  HOOK(clCreateCommandQueueWithProperties, create_queue_from_list),
  HOOK_EXTENSION(clCreateCommandQueueWithPropertiesKHR, CreateQueue, create_queue_from_list),
  HOOK_EXTENSION(clCreateCommandQueueWithPropertiesINTEL, CreateQueue, create_queue_from_list),
  HOOK(clRetainCommandQueue, retain_queue),
  HOOK(clReleaseCommandQueue, release_queue),
  HOOK(clGetCommandQueueInfo, get_queue_info),
  HOOK(clSetCommandQueueProperty, set_queue_property),

  HOOK(clCreateKernel, create_kernel),
  HOOK(clCloneKernel, clone_kernel),
  HOOK(clCreateKernelsInProgram, create_kernels),
  HOOK(clRetainMemObject, retain_memory),
  HOOK(clReleaseMemObject, release_memory),
  HOOK(clSetMemObjectDestructorCallback, set_memory_callback),
  HOOK_EXTENSION(clCreateCommandBufferKHR, CreateCommandBuffer, create_command_buffer<0>),
  HOOK_EXTENSION(clRemapCommandBufferKHR, RemapCommandBuffer, create_command_buffer<2>),
  HOOK(clGetExtensionFunctionAddress, look_up_extension),
  HOOK(clGetExtensionFunctionAddressForPlatform, look_up_extension),

  HOOK(clEnqueueNDRangeKernel, launch_kernel),
  ENQUEUE(Task, CL_COMMAND_TASK),
  ENQUEUE(NativeKernel, CL_COMMAND_NATIVE_KERNEL),
  ENQUEUE(ReadBuffer, CL_COMMAND_READ_BUFFER, .blocking = 2, .bytes = 4),
  ENQUEUE(WriteBuffer, CL_COMMAND_WRITE_BUFFER, .blocking = 2, .bytes = 4),
  ENQUEUE(CopyBuffer, CL_COMMAND_COPY_BUFFER, .bytes = 5),
  ENQUEUE(FillBuffer, CL_COMMAND_FILL_BUFFER, .bytes = 5),
  ENQUEUE(ReadBufferRect, CL_COMMAND_READ_BUFFER_RECT, .blocking = 2, .region = 5),
  ENQUEUE(WriteBufferRect, CL_COMMAND_WRITE_BUFFER_RECT, .blocking = 2, .region = 5),
  ENQUEUE(CopyBufferRect, CL_COMMAND_COPY_BUFFER_RECT, .region = 5),
  ENQUEUE(ReadImage, CL_COMMAND_READ_IMAGE, .blocking = 2, .region = 4),
  ENQUEUE(WriteImage, CL_COMMAND_WRITE_IMAGE, .blocking = 2, .region = 4),
  ENQUEUE(CopyImage, CL_COMMAND_COPY_IMAGE, .region = 5),
  ENQUEUE(FillImage, CL_COMMAND_FILL_IMAGE, .region = 4),
  ENQUEUE(CopyImageToBuffer, CL_COMMAND_COPY_IMAGE_TO_BUFFER, .region = 4),
  ENQUEUE(CopyBufferToImage, CL_COMMAND_COPY_BUFFER_TO_IMAGE, .region = 5),
  ENQUEUE(MapBuffer, CL_COMMAND_MAP_BUFFER, .blocking = 2, .flags = 3, .bytes = 5),
  ENQUEUE(MapImage, CL_COMMAND_MAP_IMAGE, .blocking = 2, .flags = 3, .region = 5),
  ENQUEUE(UnmapMemObject, CL_COMMAND_UNMAP_MEM_OBJECT),
  ENQUEUE(MigrateMemObjects, CL_COMMAND_MIGRATE_MEM_OBJECTS, .flags = 3),
  ENQUEUE(Marker, CL_COMMAND_MARKER, .event_required = true),
  ENQUEUE(MarkerWithWaitList, CL_COMMAND_MARKER),
  ENQUEUE(Barrier, CL_COMMAND_BARRIER),
  ENQUEUE(BarrierWithWaitList, CL_COMMAND_BARRIER),
  ENQUEUE(WaitForEvents, CL_COMMAND_BARRIER),
  ENQUEUE(SVMFree, CL_COMMAND_SVM_FREE),
  ENQUEUE(SVMMemcpy, CL_COMMAND_SVM_MEMCPY, .blocking = 1, .bytes = 4),
  ENQUEUE(SVMMemFill, CL_COMMAND_SVM_MEMFILL, .bytes = 4),
  ENQUEUE(SVMMap, CL_COMMAND_SVM_MAP, .blocking = 1, .flags = 2, .bytes = 4),
  ENQUEUE(SVMUnmap, CL_COMMAND_SVM_UNMAP),
  ENQUEUE(SVMMigrateMem, CL_COMMAND_SVM_MIGRATE_MEM, .flags = 4),
  ENQUEUE(AcquireGLObjects, CL_COMMAND_ACQUIRE_GL_OBJECTS),
  ENQUEUE(ReleaseGLObjects, CL_COMMAND_RELEASE_GL_OBJECTS),
  ENQUEUE(AcquireEGLObjectsKHR, 0x202D),
  ENQUEUE(ReleaseEGLObjectsKHR, 0x202E),
  // The headers give these slots no type outside Windows.
  ENQUEUE_AS(AcquireD3D10ObjectsKHR, OnObjects, 0x4017),
  ENQUEUE_AS(ReleaseD3D10ObjectsKHR, OnObjects, 0x4018),
  ENQUEUE_AS(AcquireD3D11ObjectsKHR, OnObjects, 0x4020),
  ENQUEUE_AS(ReleaseD3D11ObjectsKHR, OnObjects, 0x4021),
  ENQUEUE_AS(AcquireDX9MediaSurfacesKHR, OnObjects, 0x202B),
  ENQUEUE_AS(ReleaseDX9MediaSurfacesKHR, OnObjects, 0x202C),

  ENQUEUE_EXTENSION(CommandBufferKHR, EnqueueCommandBuffer, 0x12A8, .command_buffer = 2),
  ENQUEUE_EXTENSION(WaitSemaphoresKHR, OnSemaphores, 0x2042),
  ENQUEUE_EXTENSION(SignalSemaphoresKHR, OnSemaphores, 0x2043),
  ENQUEUE_EXTENSION(AcquireExternalMemObjectsKHR, OnObjects, 0x2047),
  ENQUEUE_EXTENSION(ReleaseExternalMemObjectsKHR, OnObjects, 0x2048),
  ENQUEUE_EXTENSION(MigrateMemObjectEXT, SIGNATURE(cl_uint, const cl_mem*, cl_bitfield),
                    0x4040, .flags = 3),

  ENQUEUE_EXTENSION(MemcpyINTEL, Copy, 0x4205, .blocking = 1, .bytes = 4),
  ENQUEUE_EXTENSION(MemFillINTEL, Fill, 0x4204, .bytes = 4),
  ENQUEUE_EXTENSION(MemsetINTEL, SIGNATURE(Ptr, cl_int, Size), 0x4204, .bytes = 3),
  ENQUEUE_EXTENSION(MigrateMemINTEL, SIGNATURE(Ptr, Size, cl_bitfield),
                    0x4206, .flags = 3, .bytes = 2),
  ENQUEUE_EXTENSION(MemAdviseINTEL, SIGNATURE(Ptr, Size, cl_uint), 0x4207),
  ENQUEUE_EXTENSION(AcquireVA_APIMediaSurfacesINTEL, OnObjects, 0x409A),
  ENQUEUE_EXTENSION(ReleaseVA_APIMediaSurfacesINTEL, OnObjects, 0x409B),
  ENQUEUE_EXTENSION(AcquireDX9ObjectsINTEL, OnObjects, 0x402A),
  ENQUEUE_EXTENSION(ReleaseDX9ObjectsINTEL, OnObjects, 0x402B),
  ENQUEUE_EXTENSION(ReadHostPipeINTEL, HostPipe, 0x4214, .blocking = 3, .bytes = 5),
  ENQUEUE_EXTENSION(WriteHostPipeINTEL, HostPipe, 0x4215, .blocking = 3, .bytes = 5),
  // It takes a count of work-groups, not a global size.
  ENQUEUE_EXTENSION(NDCountKernelINTEL, SIGNATURE(cl_kernel, cl_uint, Sizes, Sizes, Sizes),
                    CL_COMMAND_NDRANGE_KERNEL),

  ENQUEUE_EXTENSION(SVMFreeARM, SIGNATURE(cl_uint, Ptr, Ptr, Ptr), 0x40BA),
  ENQUEUE_EXTENSION(SVMMemcpyARM, Copy, 0x40BB, .blocking = 1, .bytes = 4),
  ENQUEUE_EXTENSION(SVMMemFillARM, Fill, 0x40BC, .bytes = 4),
  ENQUEUE_EXTENSION(SVMMapARM, SIGNATURE(cl_bool, cl_bitfield, Ptr, Size),
                    0x40BD, .blocking = 1, .flags = 2, .bytes = 4),
  ENQUEUE_EXTENSION(SVMUnmapARM, SIGNATURE(Ptr), 0x40BE),

  ENQUEUE_EXTENSION(AcquireGrallocObjectsIMG, OnObjects, 0x40D2),
  ENQUEUE_EXTENSION(ReleaseGrallocObjectsIMG, OnObjects, 0x40D3),
  ENQUEUE_EXTENSION(GenerateMipmapIMG, SIGNATURE(cl_mem, cl_mem, cl_uint, Sizes, Sizes), 0x40D6),

  ENQUEUE_EXTENSION(CopyBufferP2PAMD, SIGNATURE(cl_mem, cl_mem, Size, Size, Size),
                    CL_COMMAND_COPY_BUFFER, .bytes = 5),
  ENQUEUE_EXTENSION(WaitSignalAMD, SIGNATURE(cl_mem, cl_uint), 0x4080),
  ENQUEUE_EXTENSION(WriteSignalAMD, SIGNATURE(cl_mem, cl_uint, cl_ulong), 0x4081),
  ENQUEUE_EXTENSION(MakeBuffersResidentAMD, SIGNATURE(cl_uint, const cl_mem*, cl_bool, Ptr),
                    0x4082, .blocking = 3),

  // A recording is Adreno's command buffer.
  ENQUEUE_EXTENSION(RecordingQCOM, SIGNATURE(Ptr, Size, Ptr, Size, Ptr, Size, Ptr, Size, Ptr),
                    0x12A8),
  ENQUEUE_EXTENSION(RecordingSVMQCOM, SIGNATURE(Ptr, Size, Ptr, Size, Ptr, Size, Ptr, Size, Ptr,
                                                Size, Ptr, Size, Ptr), 0x12A8),

  ENQUEUE_EXTENSION(SVMMemcpyRectPOCL,
                    SIGNATURE(cl_bool, Ptr, Ptr, Sizes, Sizes, Sizes, Size, Size, Size, Size),
                    CL_COMMAND_SVM_MEMCPY, .blocking = 1, .region = 6),
  ENQUEUE_EXTENSION(SVMMemFillRectPOCL, SIGNATURE(Ptr, Sizes, Sizes, Size, Size, Ptr, Size, Size),
                    CL_COMMAND_SVM_MEMFILL, .region = 3),
};
// clang-format on

#undef SIGNATURE
#undef SLOT
#undef BODY
#undef HOOK
#undef HOOK_EXTENSION
#undef ENQUEUE
#undef ENQUEUE_AS
#undef ENQUEUE_EXTENSION

}  // namespace

std::span<const HookedFunction> hooked_functions() { return kFunctions; }

}  // namespace clwitness::layer
