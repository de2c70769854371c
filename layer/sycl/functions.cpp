#include <CL/cl_ext.h>

#include <algorithm>

#include "layer/sycl/hooks.h"

namespace clwitness::layer::sycl {
namespace {

// OpenCL's functions take the numbers below it.
constexpr std::uint16_t kFirstNumber = 900;

// clang-format off
constexpr Function kFunctions[] = {
    {"urEnqueueKernelLaunch", &kLaunchKernel, CL_COMMAND_NDRANGE_KERNEL},
    {"urEnqueueKernelLaunchWithArgsExp", &kLaunchKernel, CL_COMMAND_NDRANGE_KERNEL},
    {"urEnqueueEventsWait", &kEnqueue, CL_COMMAND_MARKER},
    {"urEnqueueEventsWaitWithBarrier", &kEnqueue, CL_COMMAND_BARRIER},
    {"urEnqueueEventsWaitWithBarrierExt", &kEnqueue, CL_COMMAND_BARRIER},
    {"urEnqueueTimestampRecordingExp", &kEnqueue, CL_COMMAND_MARKER, Timing::kTag},
    {"urEnqueueUSMMemcpy", &kEnqueue, CL_COMMAND_SVM_MEMCPY},
    {"urEnqueueUSMMemcpy2D", &kEnqueue, CL_COMMAND_SVM_MEMCPY},
    {"urEnqueueUSMFill", &kEnqueue, CL_COMMAND_SVM_MEMFILL},
    {"urEnqueueUSMFill2D", &kEnqueue, CL_COMMAND_SVM_MEMFILL},
    {"urEnqueueUSMPrefetch", &kEnqueue, CL_COMMAND_SVM_MIGRATE_MEM},
    {"urEnqueueUSMAdvise", &kEnqueue, CL_COMMAND_SVM_MIGRATE_MEM},
    {"urEnqueueDeviceGlobalVariableRead", &kEnqueue, CL_COMMAND_READ_BUFFER},
    {"urEnqueueDeviceGlobalVariableWrite", &kEnqueue, CL_COMMAND_WRITE_BUFFER},
    {"urEnqueueMemBufferRead", &kEnqueue, CL_COMMAND_READ_BUFFER, Timing::kBuffer},
    {"urEnqueueMemBufferWrite", &kEnqueue, CL_COMMAND_WRITE_BUFFER, Timing::kBuffer},
    {"urEnqueueMemBufferCopy", &kEnqueue, CL_COMMAND_COPY_BUFFER, Timing::kBuffer},
    {"urEnqueueMemBufferReadRect", &kEnqueue, CL_COMMAND_READ_BUFFER_RECT, Timing::kBuffer},
    {"urEnqueueMemBufferWriteRect", &kEnqueue, CL_COMMAND_WRITE_BUFFER_RECT, Timing::kBuffer},
    {"urEnqueueMemBufferCopyRect", &kEnqueue, CL_COMMAND_COPY_BUFFER_RECT, Timing::kBuffer},
    {"urEnqueueMemImageRead", &kEnqueue, CL_COMMAND_READ_IMAGE, Timing::kBuffer},
    {"urEnqueueMemImageWrite", &kEnqueue, CL_COMMAND_WRITE_IMAGE, Timing::kBuffer},
    {"urEnqueueMemImageCopy", &kEnqueue, CL_COMMAND_COPY_IMAGE, Timing::kBuffer},
    {"urEnqueueMemBufferFill", &kEnqueue, CL_COMMAND_FILL_BUFFER},
    {"urEnqueueMemBufferMap", &kEnqueue, CL_COMMAND_MAP_BUFFER, Timing::kInternal},
    {"urEnqueueMemUnmap", &kEnqueue, CL_COMMAND_UNMAP_MEM_OBJECT, Timing::kInternal},
    {"urBindlessImagesImageCopyExp", &kEnqueue, CL_COMMAND_COPY_IMAGE},
    {"urEnqueueCommandBufferExp", &kEnqueue, CL_COMMAND_COMMAND_BUFFER_KHR, Timing::kGraph},
    {"urEnqueueGraphExp", &kEnqueue, CL_COMMAND_COMMAND_BUFFER_KHR, Timing::kNone},
    {"urEnqueueHostTaskExp", &kEnqueue, CL_COMMAND_NATIVE_KERNEL, Timing::kNone},
    {"urEnqueueNativeCommandExp", &kEnqueue, 0, Timing::kNone},
    {"urEnqueueReadHostPipe", &kEnqueue, 0, Timing::kNone},
    {"urEnqueueWriteHostPipe", &kEnqueue, 0, Timing::kNone},
    {"urEnqueueUSMDeviceAllocExp", &kEnqueue, 0, Timing::kNone},
    {"urEnqueueUSMHostAllocExp", &kEnqueue, 0, Timing::kNone},
    {"urEnqueueUSMSharedAllocExp", &kEnqueue, 0, Timing::kNone},
    {"urEnqueueUSMFreeExp", &kEnqueue, CL_COMMAND_SVM_FREE, Timing::kNone},
    {"urBindlessImagesWaitExternalSemaphoreExp", &kEnqueue, 0, Timing::kNone},
    {"urBindlessImagesSignalExternalSemaphoreExp", &kEnqueue, 0, Timing::kNone},

    {"urKernelCreate", &kCreateKernel},
    {"urKernelCreateWithNativeHandle", &kCreateKernel},
    {"urDeviceGetGlobalTimestamps", &kReadTimer},

    {"urQueueCreate", &kCreateQueue},
    {"urQueueCreateWithNativeHandle", &kWrapNativeQueue},
    {"urQueueRetain", &kRetainQueue},
    {"urQueueRelease", &kReleaseQueue},
    {"urQueueFlush", &kFlushQueue},
    {"urQueueFinish", &kFinishQueue},
    {"urQueueBeginGraphCaptureExp", &kBeginCapture},
    {"urQueueBeginCaptureIntoGraphExp", &kBeginCapture},
    {"urQueueEndGraphCaptureExp", &kEndCapture},
    {"urAdapterRelease", &kShutDown},

    {"urEventCreateExp", &kCreateReusableEvent},
    {"urIPCOpenEventHandleExp", &kCreateReusableEvent},
    {"urEventRetain", &kRetainEvent},
    {"urEventRelease", &kReleaseEvent},
    {"urEventWait", &kWaitForEvents},
    {"urEventGetInfo", &kQueryEvent},
    {"urEventGetProfilingInfo", &kQueryCounter},

    {"urProgramBuild", &kBuild},
    {"urProgramBuildExp", &kBuild},
    {"urProgramCompile", &kBuild},
    {"urProgramCompileExp", &kBuild},
    {"urProgramLink", &kBuild},
    {"urProgramLinkExp", &kBuild},
    {"urMemBufferCreate", &kAllocate},
    {"urUSMDeviceAlloc", &kAllocate},
    {"urUSMHostAlloc", &kAllocate},
    {"urUSMSharedAlloc", &kAllocate},
};

constexpr std::pair<std::string_view, std::uint8_t> kParameterNames[] = {
    {"hDevice", kDevice.index},
    {"hQueue", kQueue.index},
    {"hKernel", kKernel.index},
    {"hEvent", kEvent.index},
    {"phQueue", kNewQueue.index},
    {"phEvent", kNewEvent.index},
    {"numEvents", kEventCount.index},
    {"numEventsInWaitList", kEventCount.index},
    {"phEventWaitList", kEvents.index},
    {"workDim", kDimensions.index},
    {"pGlobalWorkSize", kGlobalSize.index},
    {"pLocalWorkSize", kLocalSize.index},
    {"blocking", kBlocking.index},
    {"blockingRead", kBlocking.index},
    {"blockingWrite", kBlocking.index},
    {"blockingMap", kBlocking.index},
    {"size", kBytes.index},
    {"width", kWidth.index},
    {"height", kHeight.index},
    {"region", kRegion.index},
    {"pProperties", kProperties.index},
    {"propName", kQueryName.index},
    {"propSize", kQueryRoom.index},
    {"pPropValue", kQueryValue.index},
    {"pDeviceTimestamp", kDeviceTime.index},
    {"pHostTimestamp", kHostTime.index},
};
// clang-format on

static_assert(kFirstNumber + std::size(kFunctions) <= 1024, "a function's number has ten bits");

std::uint16_t trace_number(const Function& function) {
  return kFirstNumber + (&function - kFunctions);
}

}  // namespace

void add_function_names(ProcessRecord& process) {
  for (const Function& function : kFunctions) {
    process.functions.push_back({trace_number(function), function.name});
  }
}

const Function* find_function(std::string_view name) {
  const auto* function = std::ranges::find(kFunctions, name, &Function::name);
  return function != std::end(kFunctions) ? function : nullptr;
}

std::optional<Signature> read_signature(const Function& function, std::uint32_t id,
                                        const Vocabulary& vocabulary) {
  const std::vector<std::string> names = vocabulary.parameters(id, function.name);
  Signature signature{&function, trace_number(function)};
  signature.positions.fill(Signature::kAbsent);
  std::uint32_t found = 0;
  for (const auto& [name, index] : kParameterNames) {
    const auto place = std::ranges::find(names, name);
    if (place == names.end()) continue;
    signature.positions[index] = place - names.begin();
    found |= 1U << index;
  }
  if (names.empty() || (function.hook->needs & ~found) != 0) return std::nullopt;
  return signature;
}

}  // namespace clwitness::layer::sycl
