#pragma once

#include <optional>
#include <string_view>

#include "tools/model/command.h"

namespace clwitness {

// A call that returned and is no enqueue. Its text belongs to the table.
struct Call {
  enum class Kind : std::uint8_t {
    kOther,
    kFlush,
    kFinish,
    kWait,
    kPoll,
    kCreateUserEvent,
    kSetUserEvent,
    kBuild,
    kAllocate,
    kSetup,
  };

  Kind kind = Kind::kOther;
  std::string_view function;
  std::uint32_t thread = 0;
  std::uint32_t queue = 0;  // a Queue::id, or 0
  std::int32_t result = 0;
  std::int32_t status = 0;  // that a poll returned or a user event was given
  HostTime entered = 0;
  HostTime returned = 0;
  std::uint64_t repeats = 0;     // further polls that this one stands for
  std::vector<EventRef> events;  // waited for, polled, created or set
  RegionId region = 0;
  std::uint64_t bytes = 0;    // of an allocation
  std::uint64_t program = 0;  // that was built, as in Shape
  std::string_view name;      // of the kernel that the call was about
};

// The program's own clGetEventProfilingInfo.
struct ProfilingQuery {
  std::optional<EventRef> event;        // absent when the layer did not know it
  Counter counter = kQueued;            // kCounterCount for a name that is no counter's
  Reading answer;                       // the driver's
  std::optional<DeviceTime> delivered;  // what a repair gave the program instead
  std::uint32_t thread = 0;
  HostTime entered = 0;
  HostTime returned = 0;
};

// Commands that were only counted, to keep within a budget. They are among the untimed ones of
// TraceInfo::commands.
struct Skipped {
  const Shape* shape = nullptr;  // null when they were not told apart
  std::uint64_t count = 0;
  std::uint32_t thread = 0;
  RegionId region = 0;
  CallSiteId call_site = 0;
  HostTime counted_at = 0;  // they came before this
};

// A run of one thread's commands, for which one draw decided how much was recorded.
struct Cluster {
  std::uint32_t thread = 0;
  HostTime began = 0;
  HostTime ended = 0;
  std::int64_t cost = 0;            // of recording it
  bool waited = false;              // it ended with the return of a wait
  std::uint32_t drained_queue = 0;  // which that wait left empty; 0 for none
};

// Recording pauses or resumes. In between, the device has work that the trace does not show.
struct Gap {
  HostTime time = 0;
  bool ended = false;
};

// One stay of a thread in a region.
struct RegionSpan {
  RegionId region = 0;
  std::uint32_t thread = 0;
  HostTime entered = 0;
  HostTime left = 0;  // the end of the trace, if it never did
};

// What the driver says of a kernel on one device. 0 is unknown.
struct KernelFacts {
  std::uint32_t device = 0;  // index into TraceInfo::devices
  std::string name;
  std::uint64_t program = 0;
  std::uint64_t max_group_size = 0;
  std::uint64_t preferred_multiple = 0;
  std::optional<std::uint64_t> local_memory;
  std::optional<std::uint64_t> private_memory;
  std::uint32_t compute_units = 0;  // of the device
  // What the driver would choose for that global size. Both are empty where it cannot be asked.
  std::vector<std::uint64_t> global_size;
  std::vector<std::uint64_t> suggested_local_size;
};

// The program held more references to events than ever before.
struct HeldEvents {
  HostTime time = 0;
  std::uint64_t count = 0;
};

struct TimerSample {
  std::uint32_t device = 0;  // index into TraceInfo::devices
  DeviceTime device_time = 0;
  HostTime entered = 0;
  HostTime returned = 0;
};

struct ClockSnapshot {
  HostTime before = 0;
  HostTime after = 0;
  std::uint64_t monotonic = 0;
  std::uint64_t boottime = 0;
  std::uint64_t realtime = 0;
};

}  // namespace clwitness
