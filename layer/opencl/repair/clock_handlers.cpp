#include "layer/opencl/repair/handlers.h"

namespace clwitness::layer::repair {
namespace {

struct Answer {
  bool repaired = false;          // otherwise the driver answers
  std::optional<cl_ulong> value;  // absent while the command runs
};

Answer answer_for(cl_event event, std::size_t counter) {
  EventState state = graph().find(event);
  const CommandPtr command = state.command;
  if (!command || !command->readable || command->method == Method::kNone ||
      counter >= command->device->device.counter_count()) {
    return {};
  }
  // Only its status shows whether a command failed.
  if (state.evidence < Evidence::kReported) {
    note_status(command, OwnCalls(command->device->driver).status_of(event), Evidence::kReported);
  }
  settle();
  state = graph().find(event);
  // Neither has times to repair, so the program gets what the bare driver says.
  if (state.failed || (state.held && !state.counters)) return {};
  return {true, state.counters ? std::optional((*state.counters)[counter]) : std::nullopt};
}

}  // namespace

Word on_get_profiling_info(ProgramCall& call) {
  const std::size_t counter = call.argument<cl_profiling_info>(1) - CL_PROFILING_COMMAND_QUEUED;
  void* value = call.argument<void*>(3);
  auto* size = call.argument<std::size_t*>(4);
  if (value != nullptr && call.argument<std::size_t>(2) < sizeof(cl_ulong)) return call.forward();

  Answer answer;
  guarded([&] { answer = answer_for(call.argument<cl_event>(0), counter); });
  if (!answer.repaired) return call.forward();
  // The driver is not asked: the command might end meanwhile, and some drivers answer regardless.
  if (!answer.value) return to_word(CL_PROFILING_INFO_NOT_AVAILABLE);

  if (value != nullptr) {
    // The driver's answer goes into the trace alone.
    cl_ulong drivers_value = 0;
    call.replace(3, &drivers_value);
    this_thread()->delivered = answer.value;
    call.forward();
    this_thread()->delivered.reset();
    store(value, *answer.value);
  }
  if (size != nullptr) *size = sizeof(cl_ulong);
  return to_word(CL_SUCCESS);
}

Word on_get_timers(ProgramCall& call) {
  const Word result = call.forward();
  auto* device_time = call.argument<cl_ulong*>(1);
  if (!succeeded(result) || device_time == nullptr) return result;
  const HostTime now = os::now();
  guarded([&] {
    const Driver& driver = *call.route.driver;
    const OwnCalls own_calls(driver);
    const StagedDevice* device =
        staged_device(driver, learn_device(driver, call.argument<cl_device_id>(0)));
    if (device != nullptr && device->repair != nullptr) *device_time = now;
  });
  return result;
}

}  // namespace clwitness::layer::repair
