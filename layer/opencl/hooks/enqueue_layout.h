#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <type_traits>

namespace clwitness::layer {

// Which argument of an enqueue function means what, counting from 0. The first argument has none
// of these roles, so 0 also stands for "none".
struct EnqueueLayout {
  std::uint16_t type = 0;  // CL_COMMAND_*
  std::uint8_t blocking = 0;
  std::uint8_t flags = 0;
  std::uint8_t bytes = 0;
  std::uint8_t region = 0;
  // The dimension count, which the offset, the global size and the local size follow.
  std::uint8_t range = 0;
  // The command buffer, which the count and the list of its queues precede.
  std::uint8_t command_buffer = 0;
  // A null event is an error here, so the layer must not supply one.
  bool event_required = false;

  // The rest follow from the types. A list's count comes just before it.
  std::uint8_t kernel = 0;
  std::uint8_t wait_list = 0;
  std::uint8_t event = 0;
  std::uint8_t memory_list = 0;
  std::uint16_t memory = 0;  // one bit an argument
};

template <typename Result, typename... Arguments>
constexpr EnqueueLayout complete_layout(EnqueueLayout layout, Result(CL_API_CALL*)(Arguments...)) {
  std::uint8_t index = 0;
  const auto place = [&]<typename Argument>(std::type_identity<Argument>) {
    if (std::is_same_v<Argument, cl_kernel>) layout.kernel = index;
    if (std::is_same_v<Argument, const cl_event*>) layout.wait_list = index;
    if (std::is_same_v<Argument, cl_event*>) layout.event = index;
    if (std::is_same_v<Argument, const cl_mem*>) layout.memory_list = index;
    if (std::is_same_v<Argument, cl_mem>) layout.memory |= 1U << index;
    ++index;
  };
  (place(std::type_identity<Arguments>()), ...);
  return layout;
}

}  // namespace clwitness::layer
