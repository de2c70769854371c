#include "layer/opencl/repair/stage.h"

#include <cstring>
#include <string_view>

#include "layer/core/log.h"
#include "layer/opencl/hooks/hook.h"
#include "layer/opencl/repair/handlers.h"

namespace clwitness::layer::repair {
namespace {

std::atomic<bool> staging{false};

// Reads the options, the first time. False when both are off.
bool start_stage() {
  static bool started = false;
  if (std::exchange(started, true)) return staging;
  const Settings& settings = recorder_settings();
  if (auto profile = settings.repair.empty() ? std::nullopt : read_profile(settings.repair)) {
    repair_profile = new std::vector(std::move(*profile));
  }
  if (!settings.serialize && repair_profile == nullptr) return false;
  stage_state = new StageState;
  os::on_fork_in_child([] { guarded([] { stage_state = new StageState; }); });
  return staging = true;
}

Word on_look_up_extension(ProgramCall& call) {
  const auto* name = call.argument<const char*>(1);
  if (name == nullptr || std::strcmp(name, kStageExtension) != 0) return call.forward();
  return to_word(&start_stage);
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
  return staging && is_programs_call(*call.route.driver) ? stage(call) : call.forward();
}

void give_up_staging(const std::exception& error) noexcept {
  if (staging.exchange(false)) {
    log_warning("from here on nothing is serialized or repaired: {}", error.what());
  }
}

}  // namespace clwitness::layer::repair
