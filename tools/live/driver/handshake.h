#pragma once

#include <optional>
#include <string_view>

#include "tools/live/driver/session.h"
#include "tools/trace/handshakes.h"

// A handshake gives a lower bound on a kernel's duration that owes nothing to the counters. The
// kernel raises a flag, and runs until the host answers. If the answer comes back, the kernel was
// running when the host saw the flag and when it answered. That follows from cause and effect,
// whatever the memory model promises. If the answer does not come back, nothing is shown.
namespace clwitness::live {

std::string_view shared_memory_name(SharedMemory memory);

// Whether the host reaches it by a map, which takes a command.
constexpr bool is_mapped(SharedMemory memory) {
  return memory == SharedMemory::kAllocated || memory == SharedMemory::kNvHostBuffer;
}

// How long the kernel must be ready to wait when the host means to answer after `hold`.
constexpr Nanoseconds handshake_patience(Nanoseconds hold) { return 2 * hold + 50 * kMillisecond; }

// The host's side.
class Handshaker {
 public:
  Handshaker(Session& session, cl_command_queue queue, const HandshakeSetup& setup);

  bool has_memory() const { return words_ != nullptr; }
  bool flag_is_raised() const;

  // The kernel, set up for its next launch: to give up after `turns`, or to outlast `hold`.
  cl_kernel kernel(std::uint32_t turns);
  cl_kernel kernel_for(Nanoseconds hold);

  // Keeps the kernel that was just enqueued running for `hold`, and waits for its end. Without
  // an event it waits for the whole queue.
  std::optional<Handshake> hold(cl_command_queue queue, cl_event event, Nanoseconds hold);

 private:
  double ns_per_turn_;
  cl_kernel kernel_;
  volatile cl_uint* words_;
  cl_uint ticket_ = 0;  // new for each launch
};

// Tries each kind of shared memory. The device's speed must be known.
HandshakeSetup find_handshake(Session& session);

}  // namespace clwitness::live
