#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/model/command_type.h"
#include "tools/model/times.h"

// All text in the model is valid UTF-8, and otherwise as the program or driver gave it.
namespace clwitness {

// A command's place among those of its file, from 0, by the return of its enqueue call.
using CommandId = std::uint64_t;

struct Queue {
  enum class Profiling : std::uint8_t { kOff, kAsked, kForced, kRefused };

  std::uint32_t id = 0;        // from 1; 0 when the command named no known queue
  std::uint32_t device = 0;    // index into TraceInfo::devices; meaningless when `id` is 0
  bool in_order = true;        // known to be
  bool order_unknown = false;  // an imported table does not say; `in_order` is then false
  Profiling profiling = Profiling::kOff;
  std::int32_t refusal = 0;  // the error behind kRefused

  bool operator==(const Queue&) const = default;
};

struct Memory {
  std::uint64_t id = 0;
  std::uint64_t size = 0;
  std::uint64_t flags = 0;       // CL_MEM_FLAGS
  std::uint32_t image_type = 0;  // 0 for a buffer
  std::vector<std::uint64_t> image_size;
  std::uint32_t image_pixel_bytes = 0;
};

// What many commands have in common. Equal shapes need not be the same object.
struct Shape {
  enum class Event : std::uint8_t { kNone, kProgram, kAdded, kRefused };

  CommandType type = 0;
  CommandClass command_class = CommandClass::kOther;
  Queue queue;
  Event event = Event::kNone;
  bool blocking = false;
  bool host_clock_counters = false;  // a command buffer on several queues
  // An OpenCL command that a SYCL runtime made for one of its own, which the trace holds too. It is
  // evidence on the driver, but counts in no total, and the program reads none of its counters.
  bool inner = false;
  std::string function;       // "clEnqueueReadBuffer"; empty in an imported table
  std::string name;           // the kernel's
  std::uint64_t program = 0;  // the hash of the kernel's program; 0 when unknown
  std::uint64_t build = 0;    // which of the process's builds made it; 0 when unknown
  std::vector<std::uint64_t> global_size;
  std::vector<std::uint64_t> local_size;
  std::vector<std::uint64_t> region;
  std::uint64_t bytes = 0;
  std::uint64_t flags = 0;     // map or migration flags
  std::vector<Memory> memory;  // the source comes first
};

// An entry of a wait list. Events that the layer did not know are left out.
struct EventRef {
  std::uint64_t id = 0;  // a CommandId; user events are numbered apart, from 0
  bool user_event = false;
};

enum class Outcome : std::uint8_t {
  kTimed,    // complete, with at least one counter
  kUntimed,  // it had no event, or the driver gave no counter
  kFailed,   // the enqueue or the execution gave an error
  kPending,  // not seen complete before the trace ended
  kLost,     // its record or its event was lost
};

// An index into TraceInfo::regions or TraceInfo::call_sites, whose first entry stands for none.
using RegionId = std::uint16_t;
using CallSiteId = std::uint16_t;

// The host's timing of a command that ran alone.
struct Isolation {
  HostTime began = kNoTime;  // it cannot have started earlier
  HostTime ended = kNoTime;
  // What `ended - began` is for an empty command, and by how much that varies.
  std::uint32_t launch_cost = 0;
  std::uint32_t launch_cost_error = 0;
};

struct Command {
  CommandId id = 0;
  std::shared_ptr<const Shape> shape;  // never null
  std::uint32_t thread = 0;
  std::int32_t result = 0;  // of the enqueue call
  std::int32_t status = 0;  // negative when the execution failed
  Outcome outcome = Outcome::kPending;
  // The call had a wait list, even if none of its events is known.
  bool has_wait_list = false;
  // Its neighbour on an in-order queue has the same START and END: the driver timed a whole batch.
  bool shares_counters = false;
  RegionId region = 0;  // the innermost
  CallSiteId call_site = 0;
  // Rises at each Gap. Commands that differ in it may have had unrecorded ones between them.
  std::uint32_t stretch = 0;

  // Each may be kNoTime; the first two only in an imported table.
  HostTime entered = kNoTime;
  HostTime returned = kNoTime;
  // When the host first saw this very command complete. Only this may prove a fault.
  HostTime seen_done = kNoTime;
  // The earliest return of a call that implies completion: a finish, or a wait or blocking call on
  // this command or on a later one of its in-order queue. Never after seen_done, when that is
  // known.
  HostTime implied_done = kNoTime;
  // Entry to the last call that set a user event in the wait list.
  HostTime released = kNoTime;
  // Two moments at which a handshake showed this kernel to be running.
  HostTime running_from = kNoTime;
  HostTime running_until = kNoTime;

  std::optional<Isolation> isolation;

  std::array<Reading, kCounterCount> counters;
  std::vector<EventRef> wait_list;
};

}  // namespace clwitness
