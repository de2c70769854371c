#pragma once

#include <array>

#include "layer/core/call.h"
#include "layer/sycl/runtime.h"

namespace clwitness::layer::sycl {

struct Call;
struct Queue;

// A parameter that hooks read, whatever a function calls it.
template <typename Value>
struct Parameter {
  std::uint8_t index;
};

inline constexpr Parameter<Handle> kDevice{0};
inline constexpr Parameter<Handle> kQueue{1};
inline constexpr Parameter<Handle> kKernel{2};
inline constexpr Parameter<Handle> kEvent{3};
inline constexpr Parameter<Handle*> kNewQueue{4};
inline constexpr Parameter<Handle*> kNewEvent{5};
inline constexpr Parameter<std::uint32_t> kEventCount{6};
inline constexpr Parameter<const Handle*> kEvents{7};
inline constexpr Parameter<std::uint32_t> kDimensions{8};
inline constexpr Parameter<const std::size_t*> kGlobalSize{9};
inline constexpr Parameter<const std::size_t*> kLocalSize{10};
inline constexpr Parameter<bool> kBlocking{11};
inline constexpr Parameter<std::size_t> kBytes{12};
inline constexpr Parameter<std::size_t> kWidth{13};
inline constexpr Parameter<std::size_t> kHeight{14};
inline constexpr Parameter<Shape::Sizes> kRegion{15};
inline constexpr Parameter<const QueueProperties*> kProperties{16};
inline constexpr Parameter<std::uint32_t> kQueryName{17};
inline constexpr Parameter<std::size_t> kQueryRoom{18};
inline constexpr Parameter<const void*> kQueryValue{19};
inline constexpr Parameter<const std::uint64_t*> kDeviceTime{20};
inline constexpr Parameter<const std::uint64_t*> kHostTime{21};

template <typename... Values>
constexpr std::uint32_t parameter_bits(Parameter<Values>... parameters) {
  return ((1U << parameters.index) | ...);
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
  std::uint16_t number = 0;                  // in the trace
  std::array<std::uint8_t, 32> positions{};  // by Parameter::index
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
  RecentKernels kernels;
};

// One call of the runtime's, from its announcement to its return.
struct Call : RecordedCall {
  Call(ThreadState& caller, const Signature& called, void* const* given, History& earlier)
      : RecordedCall(caller, called.number),
        signature(called),
        arguments(given),
        history(earlier) {}

  template <typename Value>
  bool has(Parameter<Value> parameter) const {
    return signature.positions[parameter.index] != Signature::kAbsent;
  }
  // Changing it in Hook::before changes what the backend gets.
  template <typename Value>
  Value& operator[](Parameter<Value> parameter) const {
    return *static_cast<Value*>(arguments[signature.positions[parameter.index]]);
  }
  template <typename Value>
  Value or_zero(Parameter<Value> parameter) const {
    return has(parameter) ? (*this)[parameter] : Value{};
  }

  const Signature& signature;
  void* const* arguments;
  History& history;
  Result result = kSuccess;
  bool has_inner_records = false;  // the thread wrote some while the call was under way

  // From Hook::before to Hook::after.
  Queue* queue = nullptr;
  std::uint64_t queue_end = 0;
  EventList events;
  Shape shape;
  Choice choice;
  Handle added_event = nullptr;
  std::uint32_t outer_queue = 0;
  const QueueProperties* asked_properties = nullptr;
  QueueProperties forced_properties;
};

}  // namespace clwitness::layer::sycl
