#include "layer/opencl/repair/completion.h"

#include "layer/core/log.h"

namespace clwitness::layer::repair {
namespace {

// Some drivers mark a command complete only after the one that waited for it.
constexpr HostTime kStatusLag = 100 * kMillisecond;

std::optional<CounterValues> read_counters(const StagedDevice& device, cl_event event) {
  const OwnCalls cl(device.driver);
  CounterValues values{};
  for (std::size_t i = 0; i < device.device.counter_count(); ++i) {
    const cl_int result = cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + i,
                                                      sizeof(cl_ulong), &values[i], nullptr);
    if (result != CL_SUCCESS && (i == kStart || i == kEnd)) return std::nullopt;
  }
  return values;
}

std::optional<CounterValues> driver_counters(const Unsettled& next, HostTime deadline) {
  const Command& command = *next.command;
  const bool needed = command.method == Method::kCounters || command.method == Method::kDuration;
  if (!needed || !next.event || next.failed) return std::nullopt;
  const StagedDevice& device = *command.device;
  cl_event event = next.event->handle();
  const std::optional<CounterValues> values = read_counters(device, event);
  if (values || next.evidence != Evidence::kImplied) return values;
  while (OwnCalls(device.driver).status_of(event) > CL_COMPLETE && os::now() < deadline) {
    os::sleep_briefly();
  }
  return read_counters(device, event);
}

void CL_CALLBACK on_watched_event(cl_event event, cl_int status, void* data) {
  if (exit_has_begun()) return;
  guarded([&] {
    const std::unique_ptr<CommandPtr> command(static_cast<CommandPtr*>(data));
    note_status(*command, status, Evidence::kPrompt);
    record_completion(event, status, true);
    settle();
  });
}

}  // namespace

void settle() {
  std::vector<Unsettled> commands = graph().unsettled();
  if (commands.empty()) return;
  const HostTime deadline = os::now() + kStatusLag;
  for (auto& next : commands) next.driver_counters = driver_counters(next, deadline);
  for (const StagedDevice* device : graph().settle(commands)) {
    log_warning(
        "the counters of {} contradict the repair profile, so the host times its commands from "
        "here on",
        device->device.record.name);
    record_intervention(Intervention::kProfileRefuted);
  }
}

bool note_status(const CommandPtr& command, cl_int status, Evidence evidence) {
  if (status == CL_COMPLETE) graph().mark_over(command, evidence);
  if (status < CL_COMPLETE) graph().mark_failed(command);
  return status <= CL_COMPLETE;
}

bool poll(const Pinned& pinned) {
  if (!pinned.event) return false;
  const cl_int status = OwnCalls(pinned.command->device->driver).status_of(pinned.event->handle());
  return note_status(pinned.command, status, Evidence::kReported);
}

void watch(const Pinned& pinned) {
  const StagedDevice& device = *pinned.command->device;
  if (!pinned.event || device.device.version < 11) return;
  auto* data = new CommandPtr(pinned.command);
  if (OwnCalls(device.driver)
          ->clSetEventCallback(pinned.event->handle(), CL_COMPLETE, on_watched_event, data) !=
      CL_SUCCESS) {
    delete data;
  }
}

void sweep_backlog() {
  const std::vector<Pinned> backlog = graph().backlog();
  if (backlog.empty() || early_callback_is_due()) return;
  // Asking about a running command can block or flush, so each queue is left at its first.
  std::set<const Lane*> busy;
  for (const Pinned& pinned : backlog) {
    const Lane* lane = pinned.command->lane.get();
    if (!pinned.event || busy.contains(lane)) continue;
    if (!poll(pinned) && pinned.command->follows_all) busy.insert(lane);
  }
  settle();
}

void flush(const std::shared_ptr<Lane>& lane) {
  if (graph().claim_flush(lane)) OwnCalls(lane->device.driver)->clFlush(lane->handle);
}

void before_program_flush(Lane* lane) {
  if (lane == nullptr) return;
  for (const auto& callback : graph().begin_program_flush(*lane)) callback();
}

bool await(const CommandPtr& command, Stopwatch& stopwatch, cl_event event) {
  const cl_int status = stopwatch.await(command->overtakes);
  if (status > CL_COMPLETE) {
    log_info("a command of type {:#x} {} did not end in time, so its like will not run alone",
             command->type, command->kernel);
    for (const Pinned& pinned : graph().give_up(*command)) watch(pinned);
  } else if (status < CL_COMPLETE) {
    graph().mark_failed(command);
    record_completion(event, status, false);
  }
  return status == CL_COMPLETE;
}

void drain(Drain extent) {
  for (;;) {
    const auto [command, event] = graph().oldest_runnable(extent == Drain::kUntilTimed);
    if (!command) return;
    if (!event) {
      // A barrier without an event, whose elders are over.
      graph().mark_over(command, Evidence::kImplied);
      continue;
    }
    for (const std::shared_ptr<Lane>& lane : graph().unflushed_lanes()) flush(lane);
    Stopwatch stopwatch(*command->device, event->handle(), os::now());
    if (!await(command, stopwatch, event->handle())) continue;
    graph().mark_over(command,
                      stopwatch.saw_unfinished() ? Evidence::kPrompt : Evidence::kReported);
    record_completion(event->handle(), CL_COMPLETE, false);
  }
}

}  // namespace clwitness::layer::repair
