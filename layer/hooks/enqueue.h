#pragma once

#include "layer/hooks/hook.h"
#include "layer/state/queues.h"

namespace clwitness::layer {

// One clEnqueue* call of any kind. Its arguments come as plain words, which the function's layout
// gives meaning to, so that this code exists once and not once a signature.
class Enqueue {
 public:
  Enqueue(Call& call, const std::uint64_t* words)
      : call_(call), layout_(call.route().function->layout), words_(words), waits_(call.thread()) {}

  // Reads nothing that only a successful call shows to be valid.
  void prepare() noexcept;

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

  void record(cl_int result) noexcept;

 private:
  template <typename Pointer>
  Pointer pointer(std::size_t index) const {
    return reinterpret_cast<Pointer>(static_cast<std::uintptr_t>(words_[index]));
  }

  void find_queue_handle();
  void note_memory();
  EventOrigin choose_event() const;
  void note_success();
  void note_extents();
  std::uint32_t shape_slot(std::size_t following);
  EventId write(cl_int result);
  void hold_event(EventId id);
  void give_up();

  Call& call_;
  const EnqueueLayout& layout_;
  const std::uint64_t* words_;
  EventList waits_;
  cl_command_queue queue_handle_ = nullptr;
  Queue* queue_ = nullptr;
  cl_event added_event_ = nullptr;
  cl_event event_ = nullptr;  // the one that the driver made, whoever asked
  bool withdrawn_ = false;
  Shape shape_;
  std::array<cl_mem, kMaxShapeMemory> memory_;
};

template <typename Argument>
std::uint64_t as_word(Argument argument) {
  if constexpr (std::is_pointer_v<Argument>) {
    return reinterpret_cast<std::uintptr_t>(argument);
  } else {
    return argument;
  }
}

template <typename Result, typename... Arguments>
Result enqueue(Call& call, Result (*real)(Arguments...), Arguments... arguments) {
  const std::uint64_t words[] = {as_word(arguments)...};
  Enqueue command(call, words);
  command.prepare();
  ErrorCode error;
  Result value;
  do {
    value = call.timed(real, error.substitute(command.substitute(arguments))...);
  } while (command.withdraw_event(error.result(value)));
  command.record(error.result(value));
  return value;
}

}  // namespace clwitness::layer
