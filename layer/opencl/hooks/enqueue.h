#pragma once

#include "layer/core/clusters.h"
#include "layer/opencl/hooks/hook.h"
#include "layer/opencl/state/objects.h"

namespace clwitness::layer {

// The arguments of a clEnqueue* call as plain words, and what they mean. In this form one piece of
// code serves every signature.
struct EnqueueArguments {
  const EnqueueLayout& layout;
  const std::uint64_t* words;

  template <typename Pointer>
  Pointer pointer(std::size_t index) const {
    return reinterpret_cast<Pointer>(static_cast<std::uintptr_t>(words[index]));
  }

  // Only a command buffer has more than one.
  [[gnu::always_inline]] CommandBufferEntry queues() const {
    if (layout.command_buffer == 0) return {pointer<cl_command_queue>(0), 1};
    const auto* substitutes = pointer<const cl_command_queue*>(1);
    if (words[0] != 0 && substitutes != nullptr) {
      return {substitutes[0], static_cast<std::uint32_t>(words[0])};
    }
    return command_buffer_table.get(pointer<void*>(layout.command_buffer));
  }
};

// One clEnqueue* call of any kind.
class Enqueue {
 public:
  explicit Enqueue(Call& call) : call_(call), waits_(call.thread()) {}

  // Before the driver's turn. Asks it about no handle, since only success shows one to be valid.
  // Lists of handles are read now, because they may change as soon as the call returns.
  void prepare(EnqueueArguments arguments) noexcept;

  cl_event* substitute(cl_event* program_event) {
    return shape_.event == EventOrigin::kAdded ? &added_event_ : program_event;
  }
  template <typename Other>
  Other substitute(Other argument) {
    return argument;
  }

  // Whether the call must be made again, because the queue takes no events.
  bool withdraw_event(cl_int result) {
    if (result != CL_INVALID_EVENT || shape_.event != EventOrigin::kAdded) return false;
    shape_.event = EventOrigin::kRefused;
    withdrawn_ = true;
    return true;
  }

  void record(EnqueueArguments arguments, cl_int result) noexcept;

  // After prepare(). A call that is not recorded is forwarded as it came, and then counted.
  bool is_recorded() const { return choice_.recorded; }
  void count(EnqueueArguments arguments, cl_int result) noexcept;

 protected:
  void note_request(EnqueueArguments arguments);
  void note_outcome(EnqueueArguments arguments, cl_int result);
  void note_counted(EnqueueArguments arguments, cl_int result);

 private:
  void note_queue(EnqueueArguments arguments);
  void note_memory(EnqueueArguments arguments);
  EventOrigin choose_event(EnqueueArguments arguments) const;
  void note_success(EnqueueArguments arguments);
  void note_extents(EnqueueArguments arguments);
  void note_dependencies();
  ShapeDetails details(cl_kernel kernel) const;
  void hold_event(EventId id, std::uint8_t flags, std::optional<std::uint64_t>& ordinal);
  std::optional<std::uint64_t> hold_program_event(EventId id, std::uint8_t flags);
  void follow_command(EventId id, bool has_wait_list);
  void write_refused(cl_kernel kernel, cl_int result);
  void give_up();

  Call& call_;
  EventList waits_;
  cl_command_queue queue_handle_ = nullptr;
  Queue* queue_ = nullptr;
  std::uint64_t end_before_ = 0;  // of a blocking call: the queue's next ordinal at its entry
  cl_event added_event_ = nullptr;
  cl_event event_ = nullptr;  // the one that the driver made, whoever asked
  bool withdrawn_ = false;
  Choice choice_;
  Shape shape_;
  std::array<cl_mem, kMaxShapeMemory> memory_;
};

template <typename Command, typename Result, typename... Arguments>
[[gnu::always_inline]] inline Result enqueue_as(Call& call, const EnqueueLayout& layout,
                                                Result(CL_API_CALL* real)(Arguments...),
                                                Arguments... arguments) {
  const std::uint64_t words[] = {repair::to_word(arguments)...};
  Command command(call);
  command.prepare({layout, words});
  ErrorCode error;
  Result value;
  if (!command.is_recorded()) {
    value = call.forward(real, error.substitute(arguments)...);
    command.count({layout, words}, error.result(value));
    return value;
  }
  do {
    value = call.timed(real, error.substitute(command.substitute(arguments))...);
  } while (command.withdraw_event(error.result(value)));
  command.record({layout, words}, error.result(value));
  return value;
}

template <typename Result, typename... Arguments>
Result enqueue(Call& call, Result(CL_API_CALL* real)(Arguments...), Arguments... arguments) {
  return enqueue_as<Enqueue>(call, call.route().function->layout, real, arguments...);
}

// The same code, compiled for the layout of the call that programs make most.
cl_int launch_kernel(Call& call, decltype(&clEnqueueNDRangeKernel) real, cl_command_queue queue,
                     cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                     const std::size_t* global_size, const std::size_t* local_size,
                     cl_uint wait_count, const cl_event* wait_list, cl_event* event);

}  // namespace clwitness::layer
