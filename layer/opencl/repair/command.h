#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "layer/opencl/repair/staged_device.h"

namespace clwitness::layer::repair {

struct Command;
struct Lane;
class HeldEvent;

using CommandPtr = std::shared_ptr<Command>;

// QUEUED, SUBMIT, START, END and COMPLETE.
using CounterValues = std::array<std::uint64_t, 5>;
enum CounterIndex : std::uint8_t { kQueued, kSubmit, kStart, kEnd, kComplete };

// How the stage knows that a command is over, weakest first.
enum class Evidence : std::uint8_t {
  kNone,
  kImplied,   // by a clFinish or a later command; its status may still lag
  kReported,  // the driver said so, perhaps long after the end
  kPrompt,    // the driver said so as it happened
};

// A command, or a user event. The first group is fixed once the graph has it, and the rest is under
// the graph's lock.
struct Command {
  std::uint64_t id = 0;            // rises in the order in which the enqueue calls returned
  StagedDevice* device = nullptr;  // null for a user event
  std::shared_ptr<Lane> lane;
  cl_command_type type = 0;
  std::string kernel;  // its name, on a device that times on the host
  Method method = Method::kNone;
  bool readable = false;      // the program has its event, and asked for profiling
  bool timed = false;         // it should run alone, and be timed on the host
  bool on_host = false;       // its device timed on the host when it was enqueued
  bool follows_all = false;   // it waits for all that came before it on its queue
  bool overtakes = false;     // it may start while an earlier one of its queue is held
  bool ends_on_host = false;  // only the host can tell when it ends
  bool held_at_call = false;  // it may wait for the program, so its call must not wait for it
  HostTime entered = 0;
  HostTime returned = 0;

  // What it waits for, as far as that was unfinished when it was enqueued.
  std::vector<CommandPtr> before;
  // Those of `before` that may wait for the program. It is in the `held_back` of each.
  std::uint32_t holds = 0;
  std::vector<CommandPtr> held_back;
  // It may itself wait for the program, in a way that the stage cannot see.
  bool unpredictable = false;

  Evidence evidence = Evidence::kNone;
  HostTime over_by = 0;
  bool failed = false;
  bool awaited = false;  // the program has been told that it is over
  std::optional<HostTime> host_duration;

  // Held until `counters` is set. Never let go of it under the lock.
  std::shared_ptr<HeldEvent> event;
  std::atomic<std::uint32_t> own_references{0};  // the stage's, to its event
  // On the host's clock. Set once.
  std::optional<CounterValues> counters;

  bool over() const { return evidence != Evidence::kNone; }
  bool only_orders() const { return type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER; }
};

// A command with its event, which stays valid while this is kept. The event may be null.
struct Pinned {
  CommandPtr command;
  std::shared_ptr<HeldEvent> event;
};

// A command that is over, and still lacks its counters.
struct Unsettled : Pinned {
  Evidence evidence;
  bool failed;
  std::optional<CounterValues> driver_counters;  // if its method uses them, and the driver had them
};

// Sets the `counters` that the program gets. They are on the host's clock, and whatever the driver
// said, each lies between the command's enqueue call and the moment that it was known to be over,
// in order, and after the END of all that it waited for. The commands are in the order of their
// ids, and what one waited for is either among them or has its counters already.
void place(std::span<const Unsettled> finished);

}  // namespace clwitness::layer::repair
