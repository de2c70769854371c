#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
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

  bool operator==(const Memory&) const = default;
};

// What every output adds up by: one kernel name, or one other type of command, on one device.
struct CommandKind {
  std::size_t device = 0;
  CommandType type = 0;
  std::string name;    // the kernel's
  bool inner = false;  // as in Shape

  // Dense from 0 in one table, and no part of the kind's identity.
  std::uint32_t id = 0;
  std::uint32_t type_index = 0;

  auto identity() const { return std::tie(device, type, name, inner); }
  bool operator==(const CommandKind& other) const { return identity() == other.identity(); }
  bool operator<(const CommandKind& other) const { return identity() < other.identity(); }

  // An imported table need not say what its commands are.
  bool is_kernel() const { return type == 0 || class_of(type) == CommandClass::kKernel; }
  // The kernel's name, or "READ_BUFFER".
  std::string label() const;
  // For a sentence: "kernel `slow`", or "READ_BUFFER".
  std::string phrase() const;
};

// What tells apart the launches of one kind. All of it may be unknown.
struct Variant {
  std::uint64_t program = 0;
  std::vector<std::uint64_t> global_size;
  std::vector<std::uint64_t> local_size;
  // "BLOCK=16 UNROLL=4": those in which the kind's programs differ, from the sources kept beside
  // the trace. Only a table's own variants have them, and they are no part of the identity.
  std::string defines;

  auto identity() const { return std::tie(program, global_size, local_size); }
  bool operator==(const Variant& other) const { return identity() == other.identity(); }
  auto operator<=>(const Variant& other) const { return identity() <=> other.identity(); }
};

// What many commands have in common.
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

  // Table::intern fills these in. The numbers are dense from 0.
  const CommandKind* kind = nullptr;  // null when the queue is unknown
  std::uint32_t id = 0;
  std::uint32_t variant = 0;  // of a kind
  // What a driver may compile apart: one build of a kernel, at one size of work-group.
  std::uint32_t binary = 0;

  // Whether it counts as a device's work. Markers and barriers may last as long as they wait.
  bool does_work() const {
    return kind != nullptr && !inner && command_class != CommandClass::kSync;
  }
  bool operator==(const Shape&) const = default;
};

// An entry of a wait list. Events that the layer did not know are left out.
struct EventRef {
  std::uint64_t id = 0;  // a CommandId; user events are numbered apart, from 0
  bool user_event = false;

  bool operator==(const EventRef&) const = default;
};

enum class Outcome : std::uint8_t {
  kTimed,    // complete, with at least one counter
  kUntimed,  // it had no event, or the driver gave no counter
  kFailed,   // the enqueue or the execution gave an error
  kPending,  // not seen complete before the trace ended
  kLost,     // its record or its event was lost
};

// An index into TraceInfo::regions or TraceInfo::call_sites, whose first entry stands for none.
using RegionId = std::uint32_t;
using CallSiteId = std::uint32_t;

// The host's timing of a command that ran alone.
struct Isolation {
  HostTime began = kNoTime;  // it cannot have started earlier
  HostTime ended = kNoTime;
  // The part of `ended - began` that was not its own, and how far off that can be.
  std::int64_t launch_cost = 0;
  std::int64_t launch_cost_error = 0;
};

struct Command {
  CommandId id = 0;
  const Shape* shape = nullptr;
  std::uint32_t thread = 0;
  std::int32_t result = 0;  // of the enqueue call
  std::int32_t status = 0;  // negative when the execution failed
  Outcome outcome = Outcome::kPending;
  // The call had a wait list, even if none of its events is known.
  bool has_wait_list = false;
  // Its neighbour on an in-order queue has the same START and END: the driver timed a whole batch.
  bool shares_counters = false;
  // The first launch of its Shape::binary, which may wait for a compiler.
  bool first_launch = false;
  RegionId region = 0;  // the innermost
  CallSiteId call_site = 0;
  // Commands that differ in it may have had unrecorded ones between them.
  std::uint32_t gaps_before = 0;

  // Each may be kNoTime; the first two only in an imported table.
  HostTime entered = kNoTime;
  HostTime returned = kNoTime;
  // When the host first saw this very command complete. Only this may prove a fault.
  HostTime seen_done = kNoTime;
  // The earliest return of a call that implies completion: a finish, or a wait, blocking read or
  // blocking map of this command or of a later one of its in-order queue. Never after seen_done.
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
