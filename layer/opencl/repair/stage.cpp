#include "layer/opencl/repair/stage.h"

#include <cstring>
#include <string_view>

#include "layer/opencl/hooks/hook.h"
#include "layer/opencl/repair/handlers.h"
#include "layer/opencl/repair/stage_state.h"

namespace clwitness::layer::repair {
namespace {

Word on_look_up_extension(ProgramCall& call) {
  const auto* name = call.argument<const char*>(1);
  if (name == nullptr || std::strcmp(name, kStageExtension) != 0) return call.forward();
  return to_word(&stage_is_on);
}

constexpr std::pair<std::string_view, Stage> kHandlers[] = {
    {"clCreateUserEvent", on_create_user_event},
    {"clSetUserEventStatus", on_set_user_event},
    {"clRetainEvent", on_retain_event},
    {"clReleaseEvent", on_release_event},
    {"clSetEventCallback", on_set_event_callback},
    {"clGetEventInfo", on_get_event_info},
    {"clFlush", on_flush},
    {"clFinish", on_finish},
    {"clWaitForEvents", on_wait_for_events},
    {"clReleaseCommandQueue", on_release_queue},
    {"clGetEventProfilingInfo", on_get_profiling_info},
    {"clGetDeviceAndHostTimer", on_get_timers},
    {"clGetExtensionFunctionAddressForPlatform", on_look_up_extension},
};

}  // namespace

Stage stage_for(const HookedFunction& function) {
  if (!start_stage()) return nullptr;
  if (std::string_view(function.name).starts_with("clEnqueue")) return on_enqueue;
  for (const auto& [name, handler] : kHandlers) {
    if (name == function.name) return handler;
  }
  return nullptr;
}

Word enter_stage(Stage stage, ProgramCall& call) {
  const ThreadState* thread = this_thread();
  const bool is_programs =
      thread != nullptr && !thread->own_query && !is_passing(thread->marks, *call.route.driver);
  return is_programs && stage_is_on() ? stage(call) : call.forward();
}

}  // namespace clwitness::layer::repair
