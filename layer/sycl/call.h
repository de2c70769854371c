#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <vector>

#include "layer/core/recording.h"
#include "layer/sycl/runtime.h"

namespace clwitness::layer::sycl {

struct Call;
struct Queue;

// The parameters that hooks read, whatever a function calls them.
enum class Parameter : std::uint8_t {
  kDevice,
  kQueue,
  kKernel,
  kEvent,
  kNewQueue,
  kNewEvent,
  kEventCount,
  kEvents,
  kDimensions,
  kGlobalSize,
  kLocalSize,
  kBlocking,
  kBytes,
  kWidth,
  kHeight,
  kRegion,
  kProperties,
  kQueryName,
  kQueryRoom,
  kQueryValue,
  kDeviceTime,
  kHostTime,
};
inline constexpr std::size_t kParameters = static_cast<std::size_t>(Parameter::kHostTime) + 1;

constexpr std::uint32_t parameter_bits(std::initializer_list<Parameter> parameters) {
  std::uint32_t bits = 0;
  for (const Parameter parameter : parameters) bits |= 1U << static_cast<unsigned>(parameter);
  return bits;
}

// What the recorder does before and after one kind of call. Either may be null.
struct Hook {
  std::uint32_t needs = 0;  // the parameter_bits that it cannot do without
  void (*before)(Call& call) = nullptr;
  void (*after)(Call& call) = nullptr;
};

// Which counters a SYCL program can be given for a command.
enum class Timing : std::uint8_t {
  kUsual,     // the driver's START and END, and a SUBMIT of the runtime's making
  kBuffer,    // the same, but the runtime also enqueues these for itself, ahead of a kernel
  kInternal,  // START and END; only the runtime enqueues it
  kTag,       // SUBMIT, START and END from the driver, on any queue
  kGraph,     // as kUsual if the graph was made for profiling, else none
  kNone,
};

struct Function {
  const char* name;
  const Hook* hook;
  std::uint32_t command_type = 0;
  Timing timing = Timing::kUsual;
};

// A function as the release in use declares it.
struct Signature {
  static constexpr std::uint8_t kAbsent = UINT8_MAX;

  const Function* function = nullptr;
  std::uint16_t number = 0;  // in the trace
  std::array<std::uint8_t, kParameters> positions{};
};

// A reading of the device's clock, which the runtime hands out as a command's submit time.
struct SubmitTime {
  HostTime asked = 0;  // 0 for none
  std::uint64_t value = 0;
};

// What the recorder remembers of one thread between its calls.
struct History {
  struct {
    Handle device = nullptr;
    SubmitTime latest;
    std::uint32_t unclaimed = 0;  // readings since the last command that took one
    bool waited = false;          // since then
  } timer;
  std::array<RecentKernel, 64> kernels;
};

// One call of the runtime's, from its announcement to its return.
struct Call {
  bool has(Parameter parameter) const { return position(parameter) != Signature::kAbsent; }
  // Changing it in Hook::before changes what the backend gets.
  template <typename Value>
  Value& argument(Parameter parameter) const {
    return *static_cast<Value*>(arguments[position(parameter)]);
  }
  template <typename Value>
  Value argument_or_zero(Parameter parameter) const {
    return has(parameter) ? argument<Value>(parameter) : Value{};
  }
  std::size_t position(Parameter parameter) const {
    return signature->positions[static_cast<std::size_t>(parameter)];
  }

  bool in_gap() const { return thread->cluster.in_gap; }
  void write(const CallRecord& record) const {
    thread->spin = {};
    write_call(thread->writer, times, signature->number, record);
  }

  const Signature* signature = nullptr;
  void* const* arguments = nullptr;
  const Runtime* runtime = nullptr;
  ThreadState* thread = nullptr;
  History* history = nullptr;
  CallTimes times;
  Result result = kSuccess;
  OpenCall outer_call;
  bool waits = false;               // for commands
  std::uint32_t drained_queue = 0;  // as for note_wait
  bool has_inner_records = false;   // the thread wrote some while the call was under way

  // From Hook::before to Hook::after.
  Queue* queue = nullptr;
  std::uint64_t queue_end = 0;
  std::vector<EventId> event_ids;
  std::vector<EventPlace> event_places;
  Shape shape;
  Choice choice;
  Handle added_event = nullptr;
  std::uint32_t outer_queue = 0;
  const QueueProperties* asked_properties = nullptr;
  QueueProperties forced_properties;
};

}  // namespace clwitness::layer::sycl
